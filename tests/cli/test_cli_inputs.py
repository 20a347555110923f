import json

import pytest

from builders import expr, job, shell, traced


@pytest.fixture(autouse=True)
def flow(project):
    schema = {"n": {"type": "integer"}, "on": {"type": "boolean"}, "zones": {"type": "array"}}
    project.define(job("main", traced(f"go-{expr('self.item')}", each="[inputs.?id.orValue(0)]")))
    project.define(job("main", shell("a", "true")), name="typed", inputs=schema)


def options(*inputs):
    return [word for each in inputs for word in ("--input", each)]


def test_every_form_of_input_arrives(project):
    project.write("note.txt", "héllo")
    forms = {
        "plain=007": {"plain": "007"},
        "empty=": {"empty": ""},
        "equation=a=b": {"equation": "a=b"},
        "db.host=here": {"db": {"host": "here"}},
        'list:json=[1, {"a": true}]': {"list": [1, {"a": True}]},
        '{"x": 1, "y": "two"}': {"x": 1, "y": "two"},
        "note=@note.txt": {"note": "héllo"},
        r"handle=\@ada": {"handle": "@ada"},
        "package=@scope/name": {"package": "@scope/name"},
        "n=3": {"n": 3},
        "on=false": {"on": False},
        'zones=["a"]': {"zones": ["a"]},
    }
    expected = {key: value for gives in forms.values() for key, value in gives.items()}
    assert project.json("run", "typed", *options(*forms))["inputs"] == expected


def test_options_merge_over_standard_input_and_that_over_the_file(project):
    project.write("in.yaml", "db: {a: file, b: file, c: file}\ncountry: no\n")
    words = "--input-file", "in.yaml", "--stdin", *options("db.c=first", "db.c=option")
    run = project.json("run", "typed", *words, stdin='{"db": {"b": "stdin", "c": "stdin"}}')
    assert run["inputs"] == {"db": {"a": "file", "b": "stdin", "c": "option"}, "country": "no"}


@pytest.mark.parametrize(
    ("words", "stdin", "complaint"),
    [
        (options("hunter2"), "", "--input takes name=value"),
        (options("k:json={hunter2"), "", "--input k:json"),
        (options("k=@absent.txt"), "", "No such file"),
        (options("n=hunter2"), "", 'input "n"'),
        (["--input-file", "absent.yaml"], "", "--input-file absent.yaml: No such file"),
        (["--stdin"], "", "standard input holds no inputs"),
        (["--stdin"], '[{"n": 1}, "hunter2"]', "must hold a map of inputs"),
        (["--stdin"], '{"n": 1}\n{"n": hunter2\n', "--stdin, item 2"),
        (["--tag", "team"], "", "--tag takes name=value"),
    ],
)
def test_a_bad_input_is_named_without_its_value_and_nothing_runs(project, words, stdin, complaint):
    is_wrong_usage = "takes name=value" in complaint
    with project.untouched():
        result = project.cli("run", "typed", *words, stdin=stdin, status=2 if is_wrong_usage else 1)
    assert complaint in result.stderr
    assert "hunter2" not in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("stdin", ['[{"id": 1},\n {"id": 2}]', '{"id": 1}\r\n\r\n{"id": 2}\r\n'])
def test_a_batch_runs_each_item_and_prints_a_document_on_each_line(project, stdin):
    result = project.cli("run", "flow", "--stdin", "--json", *options("all=yes"), stdin=stdin)
    assert [json.loads(line)["inputs"] for line in result.stdout.splitlines()] == [
        {"id": 1, "all": "yes"},
        {"id": 2, "all": "yes"},
    ]


def test_a_batch_stops_at_the_first_failure_and_says_so(project):
    project.sabotage("go-2")
    result = project.cli("run", "flow", "--stdin", stdin='[{"id":1},{"id":2},{"id":3}]', status=1)
    assert project.calls == {"go-1": 1, "go-2": 1}
    assert "Only 2 of the 3 items were run." in result.stderr


def test_an_empty_batch_runs_nothing_and_says_so(project):
    with project.untouched():
        result = project.cli("run", "flow", "--stdin", stdin="[]", status=None)
    assert "--stdin" in result.stderr


def test_resume_takes_inputs_in_every_way_but_not_a_batch(project):
    script = f'test "{expr("inputs.a + inputs.b + inputs.c")}" = xyz'
    project.define(job("main", shell("check", script)))
    project.failed_run(inputs=dict.fromkeys("abc", "old"))
    refused = project.cli("resume", "flow", "--stdin", stdin="[{}, {}]", status=1)
    assert "one set of inputs" in refused.stderr

    project.write("in.json", '{"a": "x"}')
    words = "--input-file", "in.json", "--stdin", *options("c=z")
    assert project.json("resume", "flow", *words, stdin="b: y")["status"] == "succeeded"


def test_tags_are_stored_on_the_run(project):
    project.cli("run", "typed", "--tag", "team=ops", "--tag", "query=a=b")
    assert project.record("typed")["tags"] == {"team": "ops", "query": "a=b"}
