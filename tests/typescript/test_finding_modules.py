"""Where modules are found, which of them are loaded, and what is remembered of them."""

import json
import os
import shutil

import pytest

from builders import job, shell, workflow
from modules import KEPT, TYPE, calling, install, needs_deno, source
from outcomes import errors, run, values, words
from swamp_shell.typescript import host, imports, runtime

pytestmark = needs_deno
PULLED = ".swamp/pulled-extensions/@test/pack"


def pull(project, body):
    project.write("extensions/models/upstream_extensions.json", '{"@test/pack": {}}')
    return install(project, body, f"{PULLED}/models/deep/thing.ts")


def value_of(project):
    project.define(job("main", calling("a")))
    assert run(project) == "succeeded", errors(project)
    return values(project)["a"]


def complaint(project):
    project.define(job("main", calling("a")))
    return words(project.library.run("flow").failure())


@pytest.fixture
def without_deno(monkeypatch):
    def forbid():
        for module in (host, imports):
            monkeypatch.setattr(module, "deno", lambda: pytest.fail("Deno was started"))

    return forbid


def test_local_beats_a_source_and_that_beats_pulled(project):
    pull(project, "return 'pulled'")
    assert value_of(project) == "pulled"
    install(project, "return 'source'", "../shared kit/extensions/models/thing.ts")
    project.write(".swamp-sources.yaml", "sources: [{path: ../shared*}]")
    assert value_of(project) == "source"
    install(project, "return 'local'", "extensions/models/a [b]/é#c.ts")
    assert value_of(project) == "local"


def test_a_pulled_extension_counts_only_while_it_is_listed(project):
    pull(project, "return 1")
    project.write("extensions/models/upstream_extensions.json", "{}")
    assert "is not registered" in complaint(project)


def test_a_pulled_bundle_beats_its_source_and_is_given_zod_and_its_files(project):
    pull(project, "return 'source'")
    project.write(f"{PULLED}/files/note.txt", "bundled")
    body = "return Deno.readTextFile(ctx.extensionFile('note.txt'))"
    bundle = source(body).replace('import { z } from "npm:zod@4"', "const { z } = __swamp_zod")
    # FNV-1a of ".swamp/pulled-extensions/@test/pack/models", worked out apart from our code.
    project.write(".swamp/bundles/0697fe9b/deep/thing.js", bundle)
    assert value_of(project) == "bundled"


@pytest.mark.parametrize("where", ["marker", "environment"])
def test_the_folder_of_models_can_be_moved(project, monkeypatch, where):
    install(project, "return 1", "lib/thing.ts")
    if where == "marker":
        project.write(".swamp.yaml", "modelsDir: lib\n")
        project.library = project.library.open(project.root).unwrap()
    else:
        monkeypatch.setenv("SWAMP_MODELS_DIR", "lib")
    assert value_of(project) == 1


@pytest.mark.parametrize("file", ["_old/thing.ts", "thing_test.ts", "thing.js", ".thing.ts"])
def test_some_files_are_passed_over(project, file):
    install(project, "return 1", f"extensions/models/{file}")
    assert "is not registered" in complaint(project)


def test_workflows_of_extensions_are_found_and_give_way_to_ours(project):
    pull(project, "return 1")
    for name, place in (("flow", "extensions/workflows/deep"), ("theirs", f"{PULLED}/workflows")):
        document = workflow(job("main", shell(name, "true")), name=name)
        project.write(f"{place}/any-name.yaml", json.dumps(document))
    project.define(job("main", shell("ours", "true")))
    assert [run(project), run(project, "theirs")] == ["succeeded", "succeeded"]
    assert list(project.steps()) == ["ours"]
    assert [each["name"] for each in project.json("search")["results"]] == ["flow", "theirs"]


def test_a_list_of_sources_that_cannot_be_read_is_named(project):
    pull(project, "return 1")
    project.write(".swamp-sources.yaml", "sources: [{pth: x}]")
    assert ".swamp-sources.yaml" in complaint(project)


@pytest.mark.parametrize("written", ["@Test/Thing", "@test.thing", "@test::thing"])
def test_a_type_is_normalised_on_disk_too(project, written):
    install(project, "return String(ctx.modelType)", type=written)
    assert value_of(project) == TYPE
    assert (project.root / ".swamp/data/@test/thing").is_dir()


def test_a_type_that_the_text_does_not_spell_out_is_found(project):
    project.write(
        "extensions/models/a.ts", source("return 1").replace(f'"{TYPE}"', '"@test/" + "thing"')
    )
    assert value_of(project) == 1


def test_only_the_modules_that_a_workflow_uses_are_loaded(project):
    for n in range(20):
        install(
            project, "", f"extensions/models/m{n}.ts", type=f"@test/m{n}", top=f"called('m{n}');"
        )
    constant = source("", top="const NAME = '@test/other';\ncalled('constant');")
    project.write("extensions/models/constant.ts", constant.replace(f'"{TYPE}"', "NAME"))
    install(project, "return 1", top="called('thing');")
    assert value_of(project) == 1
    assert set(project.calls) == {"thing"}


def test_every_zod_4_is_the_hosts_and_zod_3_is_itself(project):
    project.write(
        "extensions/models/deno.json",
        '{ // ours\n"imports": {"zod": "npm:zod@^4.1", "lib/": "./_lib/"}}',
    )
    project.write("extensions/models/_lib/z.ts", 'export { z as bare } from "zod";')
    top = """import { z as pinned } from "npm:zod@4.0.5"; import { z as three } from "npm:zod@3";
             import { bare } from "lib/z.ts";"""
    body = "return [pinned, bare, three].map((each) => each === __swamp_zod.z).concat(args.n)"
    install(
        project, body, top=top, arguments="three.object({ n: three.number().default(1) }).strict()"
    )
    project.define(job("main", calling("a", {"n": "5"})))
    run(project)
    assert values(project)["a"] == [True, True, False, 5]


def test_two_folders_may_mean_different_things_by_one_name(project):
    for name in ("east", "west"):
        folder = f"extensions/models/{name}"
        project.write(f"{folder}/deno.json", '{"imports": {"side": "./_side/it.ts"}}')
        project.write(f"{folder}/_side/it.ts", f"export default '{name}';")
        install(
            project,
            "return side",
            f"{folder}/m.ts",
            type=f"@test/{name}",
            top="import side from 'side';",
        )
    project.define(job("main", *(calling(name, type=f"@test/{name}") for name in ("east", "west"))))
    run(project)
    assert values(project) == {"east": "east", "west": "west"}


def test_nothing_is_written_beside_the_sources(project):
    project.write("package.json", "{}")
    project.write("extensions/models/deno.json", '{"nodeModulesDir": "auto"}')
    install(project, "return 1")
    project.define(job("main", calling("a")))
    before = set(project.root.rglob("*"))
    assert value_of(project) == 1
    assert all(".swamp" in path.parts for path in set(project.root.rglob("*")) - before)


def test_with_nothing_changed_a_plan_starts_no_deno(project, without_deno):
    install(project, "throw new Error('no')")
    project.write("extensions/models/broken.ts", "export const model = {{{")
    project.define(job("main", calling("a")))
    assert run(project) == "failed"
    without_deno()
    assert [step.step for step in project.library.plan_resume("flow").unwrap().reset] == ["a"]


def test_a_repository_with_no_typescript_in_use_never_starts_deno(project, without_deno):
    install(project, "return 1")
    project.define(job("main", shell("a", "true")))
    without_deno()
    assert run(project) == "succeeded"


def test_an_edit_to_an_imported_file_is_noticed(project):
    project.write("extensions/models/_lib/inner.ts", "export const name = 'old';")
    project.write("extensions/models/_lib/outer.ts", "export * from './inner.ts';")
    top = "import { name } from './_lib/outer.ts';"
    install(
        project, "return name", top=top, arguments="z.object({ [name]: z.string().optional() })"
    )
    assert value_of(project) == "old"
    project.write("extensions/models/_lib/inner.ts", "export const name = 'new';")
    described = project.ask("model", "type", "describe", TYPE)
    assert list(described["methods"][0]["arguments"]["properties"]) == ["new"]
    assert value_of(project) == "new"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"top": "const = 1;"}, "extensions/models/thing.ts:8"),
        ({"top": "import './missing.ts';"}, "missing.ts"),
        ({"top": "throw new Error('at load');"}, "at load\n  at extensions/models/thing.ts:8"),
        ({"top": "Deno.exit(4);"}, "exited with code 4"),
        ({"version": "'1.0'"}, "YYYY.MM.DD.N"),
        ({"arguments": "{}"}, 'The method "go" needs a zod schema'),
        ({"resources": "{ out: { lifetime: 'long' } }"}, 'in its spec "out", lifetime must be'),
        ({"upgrades": "[{ toVersion: '2025.01.01.1' }]"}, "end at its version"),
    ],
)
def test_a_broken_module_is_named_with_its_error_and_nothing_runs_in_its_place(
    project, change, cause
):
    pull(project, "called('pulled')")
    install(project, "return 1", **change)
    text = complaint(project)
    assert "extensions/models/thing.ts cannot be loaded" in text
    assert cause in text
    install(project, "return 1")
    assert (value_of(project), project.calls) == (1, {})


def test_an_extension_adds_to_a_type_and_takes_no_name_from_it(project):
    install(project, "return 'own'")
    method = "{ arguments: z.object({}), execute: async (_, ctx) => ({ dataHandles: [await ctx.writeResource('more', 'more', { value: 'added' })] }) }"
    project.write(
        "extensions/models/more.ts",
        f"""import {{ z }} from "npm:zod@4";
        export const extension = {{ type: "{TYPE}", resources: {{ more: {{ {KEPT} }} }},
          methods: [{{ go: {method} }}, {{ extra: {method} }}] }};""",
    )
    project.define(job("main", calling("a"), calling("b", method="extra")))
    assert 'has the method "go" already' in project.cli("validate").stdout
    run(project)
    assert values(project) == {"a": "own", "b": "added"}


def test_an_extension_may_add_a_method_to_the_built_in_type(project):
    project.write(
        "extensions/models/more.ts",
        """import { z } from "npm:zod@4";
        export const extension = { type: "command/shell", methods: [{ note: { arguments: z.object({}),
          execute: (_, ctx) => ctx.writeResource("result", "n", { exitCode: 0, stdout: "hi", stderr: "" }) } }] };""",
    )
    project.define(job("main", calling("a", type="@command/shell", method="note")))
    run(project)
    assert project.library.outputs("flow").unwrap()["a"]["stdout"] == "hi"


def test_deno_on_the_path_serves_and_with_none_the_refusal_says_how_to_get_it(project, monkeypatch):
    install(project, "return 1")
    monkeypatch.setenv("PATH", os.path.dirname(runtime.deno()))
    monkeypatch.setattr(runtime, "find_spec", lambda _: None)
    assert value_of(project) == 1
    shutil.rmtree(project.root / ".swamp/cache")
    monkeypatch.setenv("PATH", str(project.trace))
    assert "pip install '.[typescript]'" in complaint(project)
