"""What a module or a definition asks for is done, or its absence is told."""

from builders import job, probe
from modules import TYPE, calling, define_model, install, needs_deno, of_model
from outcomes import errors, run, words

pytestmark = needs_deno


def test_a_broken_extension_does_not_take_its_checks_away(project):
    install(project, 'called("go");')
    project.write(
        "extensions/models/freeze.ts",
        f"""import "./gone.ts";
        export const extension = {{ type: "{TYPE}", methods: [], checks: [{{ freeze: {{}} }}] }};""",
    )
    project.define(job("main", calling("a")))
    assert "freeze.ts cannot be loaded" in words(project.library.run("flow").failure())
    assert not project.calls


def test_a_required_check_that_does_not_exist_fails_the_step(project):
    install(project, 'called("go");')
    define_model(project, "m", checks={"require": ["freeze"]})
    project.define(job("main", of_model("a", "m")))
    assert (run(project), project.calls) == ("failed", {})
    assert 'requires the check "freeze"' in errors(project)["a"]


def test_an_errors_cause_is_shown(project):
    install(project, 'throw new Error("fetch failed", { cause: new Error("no route") });')
    project.define(job("main", calling("a")))
    assert (run(project), errors(project)) == ("failed", {"a": "fetch failed: no route"})


def test_an_upgrade_leaves_other_numbers_as_written(project):
    upgrades = '[{ toVersion: "2026.01.01.1", upgradeAttributes: (old) => ({ ...old, n: 2 }) }]'
    install(project, "", upgrades=upgrades)
    big = {"big": 12345678901234567891}
    path = define_model(project, "m", typeVersion="2025.01.01.1", globalArguments=big)
    project.define(job("main", of_model("a", "m")))
    assert run(project) == "succeeded"
    assert "12345678901234567891" in path.read_text() and "2026.01.01.1" in path.read_text()


def test_a_resume_says_that_ephemeral_data_is_gone(project):
    resources = '{ out: { schema: z.object({}), lifetime: "ephemeral", garbageCollection: 1 } }'
    install(project, "return 1;", resources=resources)
    project.define(job("main", calling("a"), probe("b", needs="a")))
    project.failed_run("b")
    events = []
    project.library.resume("flow", on_event=events.append)
    assert 'kept step "a" in job "main" is gone' in events[0].warnings[0]
