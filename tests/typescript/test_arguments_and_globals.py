"""How inputs become a method's arguments and globals, and how a definition is upgraded."""

import pytest
import yaml

from builders import expr, job
from modules import calling, define_model, install, needs_deno, of_model
from outcomes import errors, files_holding, resume, run, values, words

pytestmark = needs_deno
BOTH = "return [args, ctx.globalArgs]"
GLOBALS = """z.object({ region: z.string(), size: z.number().default(2),
                        token: z.string().meta({ sensitive: true }).optional() })"""


def stored_globals(project, name):
    path = project.root / f".swamp/auto-definitions/@test/thing/{name}.yaml"
    return yaml.safe_load(path.read_text())["globalArguments"]


def test_top_level_text_becomes_what_its_field_wants(project):
    fields = """n: z.number(), b: z.boolean(), l: z.array(z.number()), o: z.object({ t: z.string() }),
                s: z.string(), u: z.union([z.string(), z.number()]), e: z.literal([1, 2]).optional()"""
    install(project, "return args", arguments=f"z.object({{ {fields} }})")
    given = {"n": "1.5", "b": "false", "l": "[1]", "o": '{"t": "1"}', "s": "7", "u": "8", "e": "2"}
    project.define(job("main", calling("a", given)))
    run(project)
    assert values(project)["a"] == {
        "n": 1.5,
        "b": False,
        "l": [1],
        "o": {"t": "1"},
        "s": "7",
        "u": "8",
        "e": 2,
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            "z.strictObject({ size: z.number().default(9), a: z.number(), b: z.number() })",
            {"size": 2, "a": 1, "b": 3},
        ),
        ("z.object({ region: z.string() })", {"region": "south"}),
        ("z.looseObject({})", {"region": "south", "size": 2, "a": 1, "b": 3}),
        ("z.record(z.string(), z.any())", {"a": 1, "b": 3}),
    ],
)
def test_inputs_lie_over_the_definitions_arguments_and_those_over_the_globals(
    project, arguments, expected
):
    install(project, "return args", arguments=arguments, globalArguments=GLOBALS)
    own = {"go": {"arguments": {"a": 1, "b": 2}}}
    define_model(project, "m", globalArguments={"region": "south"}, methods=own)
    project.define(job("main", of_model("a", "m", {"b": 3})))
    run(project)
    assert values(project) == {"a": expected}


def test_a_missing_global_passes_and_a_refinement_sees_only_the_whole(project):
    install(
        project,
        "return ctx.globalArgs",
        globalArguments=f"{GLOBALS}.refine((g) => g.region !== 'x', 'no x')",
    )
    project.define(
        job(
            "main",
            calling("none"),
            calling("good", {"region": "a"}),
            calling("bad", {"region": "x"}),
        )
    )
    run(project)
    assert values(project) == {"none": {"size": 2}, "good": {"region": "a", "size": 2}}
    assert "no x" in errors(project)["bad"]


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        (
            calling("a", {"n": 1, "colour": "red"}),
            '"colour" is no argument of the method, nor a global',
        ),
        (calling("a", {"n": "many"}), "inputs.n: must be a number, not text"),
        (calling("a", {"n": 1, "region": 5}), "inputs.region: must be text, not a number"),
        (calling("a"), 'go needs the argument "n"'),
        (calling("a", {"n": 1}, global_args={"regoin": "x"}), 'did you mean "region"'),
        (calling("a", {"n": 1, "token": "plain"}), '"token" is sensitive'),
        (calling("a", {"n": 1}, dataOutputOverrides=[{"specName": "otu"}]), 'no spec "otu"'),
    ],
)
def test_a_call_that_cannot_work_is_refused_before_the_run(project, task, complaint):
    install(project, BOTH, arguments="z.object({ n: z.number() })", globalArguments=GLOBALS)
    project.define(job("main", task))
    assert complaint in words(project.library.run("flow").failure())


def test_what_zod_itself_converts_or_lets_be_absent_is_not_refused(project):
    fields = "s: z.coerce.string(), p: z.preprocess(String, z.string()), c: z.number().catch(0), n: z.any().optional()"
    install(project, "return args", arguments=f"z.object({{ {fields} }})")
    project.define(job("main", calling("a", {"s": 1, "p": 2, "c": "x"})))
    run(project)
    assert values(project) == {"a": {"s": "1", "p": "2", "c": 0}}


def test_a_computed_argument_is_parsed_when_it_is_called(project):
    install(project, "called('go')", arguments="z.object({ n: z.number().min(5) })")
    project.define(job("main", calling("a", {"n": expr("1 + 1")})))
    run(project)
    assert errors(project)["a"].startswith("The arguments do not fit go: n: Too small")
    assert not project.calls


def test_a_global_with_no_value_fails_only_a_method_that_reads_it(project):
    install(
        project,
        "return ctx.globalArgs[args.read]",
        arguments="z.object({ read: z.string() })",
        globalArguments=GLOBALS,
    )
    define_model(project, "m", globalArguments={"region": expr("inputs.where"), "size": 3})
    project.define(
        job("main", of_model("a", "m", {"read": "size"}), of_model("b", "m", {"read": "region"}))
    )
    run(project)
    assert values(project) == {"a": 3}
    assert 'inputs has no "where"' in errors(project)["b"]


def test_given_globals_replace_the_stored_ones_and_giving_none_keeps_them(project):
    install(project, "return ctx.globalArgs", globalArguments=GLOBALS)
    first = calling("a", {"region": "east", "size": 5}, model="m")
    second = calling("b", {"region": expr("inputs.text")}, model="m", needs="a")
    project.define(job("main", first, second, of_model("c", "m", needs="b")))
    run(project, inputs={"text": "${{ 1 + 1 }}"})
    assert values(project)["b"] == values(project)["c"] == {"region": "${{ 1 + 1 }}", "size": 2}


def test_a_step_uses_its_own_globals_whatever_a_step_beside_it_stores(project):
    install(project, "return ctx.globalArgs.region", globalArguments=GLOBALS)
    project.define(
        job(
            "main",
            calling("a", {"region": expr("self.item")}, model="m", each=str(list("pqrstuvw"))),
        )
    )
    run(project)
    assert values(project) == {f"a-{letter}": letter for letter in "pqrstuvw"}


def test_a_stored_global_keeps_the_text_of_what_must_not_be_stored(project, monkeypatch):
    monkeypatch.setenv("PLACE", "from-the-environment")
    project.keep_secrets(key="from-the-vault")
    install(project, "if (!await exists('mended')) throw 'no'")
    given = {
        "plain": expr("inputs.n + 1"),
        "mixed": f"{expr('inputs.n')} at {expr('env.PLACE')}",
        "secret": expr("vault.get(safe, key)"),
        "data": [expr("data.latest('x', 'y')")],
        "fresh": expr("inputs.fresh"),
    }
    project.define(job("main", calling("a", global_args=given)))
    run(project, inputs={"n": 1, "fresh": "first"})
    (project.trace / "mended").touch()
    assert resume(project, inputs={"fresh": "from-a-resume"}) == "succeeded"
    assert stored_globals(project, "a") == given | {
        "plain": 2,
        "mixed": f"1 at {expr('env.PLACE')}",
    }
    assert files_holding(project, "from-") == []


def test_an_automatic_definition_that_swamp_named_by_its_id_is_reused(project):
    install(project, "return [ctx.modelId, ctx.globalArgs.region]", globalArguments=GLOBALS)
    its_id = "5667ac48-d0f6-4038-a9f8-9f1821bb8ed8"
    text = f"type: '@test/thing'\nid: {its_id}\nname: a\nglobalArguments:\n  region: far\n"
    project.write(f".swamp/auto-definitions/@test/thing/{its_id}.yaml", text)
    project.define(job("main", calling("a")))
    run(project)
    assert values(project) == {"a": [its_id, "far"]}


UPGRADES = """[
  { toVersion: "2025.01.01.1", upgradeAttributes: (old) => ({ ...old, zone: old.zone + "!" }) },
  { toVersion: "2025.06.01.9", upgradeAttributes: (old) => ({ ...old, zone: old.zone + "9" }) },
  { toVersion: "2025.06.01.10", upgradeAttributes: ({ zone, ...rest }) => ({ ...rest, region: zone }) },
]"""
OLD = """\
# Owned by the fleet team.
type: "@test/thing"
name: m
{version}globalArguments:
  size: 4  # Two for each rack.
  zone: "no"
"""


@pytest.mark.parametrize(
    ("version", "region"),
    [("", "no!9"), ("typeVersion: 2025.01.01.1\n", "no9"), ("typeVersion: 2025.06.01.9\n", "no")],
)
def test_a_definition_is_upgraded_first_and_rewritten_only_when_a_step_runs(
    project, version, region
):
    install(
        project,
        "return ctx.globalArgs",
        globalArguments=GLOBALS,
        upgrades=UPGRADES,
        version='"2025.06.01.10"',
    )
    path = project.write("models/m.yaml", OLD.format(version=version))
    project.define(job("main", of_model("a", "m", guard=expr("inputs.skip"), each="[1, 2]")))
    project.cli("validate")
    run(project, inputs={"skip": True})
    assert path.read_text() == OLD.format(version=version)
    for _ in range(2):
        run(project, inputs={"skip": False})
        assert values(project)["a-1"] == values(project)["a-2"] == {"size": 4, "region": region}
    saved = yaml.safe_load(path.read_text())
    assert (saved["typeVersion"], saved["globalArguments"]) == (
        "2025.06.01.10",
        {"size": 4, "region": region},
    )
    assert (
        "# Owned by the fleet team." in path.read_text()
        and "# Two for each rack." in path.read_text()
    )


def test_an_upgrade_that_throws_refuses_the_run(project):
    upgrades = (
        "[{ toVersion: '2026.01.01.1', upgradeAttributes() { throw new Error('too old'); } }]"
    )
    install(project, "", upgrades=upgrades)
    define_model(project, "m")
    project.define(job("main", of_model("a", "m")))
    assert "could not be upgraded: too old" in words(project.library.run("flow").failure())
