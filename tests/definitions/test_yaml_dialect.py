"""YAML 1.2 core, and files as people save them."""

import pytest

from outcomes import refusal_of, result_of, run, values, words

HEAD = """\
name: flow
jobs:
  - name: main
    steps:
      - name: it
        task:
          type: model_method
          modelType: test/probe
          modelName: it
          methodName: touch
          inputs:
            value: """


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("[no, yes, on, Off, y, n]", ["no", "yes", "on", "Off", "y", "n"]),
        ("[2026-01-01, 12:30, 1_000, 0b11, =]", ["2026-01-01", "12:30", "1_000", "0b11", "="]),
        ("[010, 0o10, 0x10, +1, 1e3, .5]", [10, 8, 16, 1, 1000, 0.5]),
        ("[~, null, True, FALSE, tRue]", [None, None, True, False, "tRue"]),
        ("['1', \"true\", !!str 2, '~']", ["1", "true", "2", "~"]),
        ("{on: 1, 2: b, null: c}", {"on": 1, "2": "b", "null": "c"}),
        ("[&a {x: 1, y: 2}, {y: 3, <<: *a}]", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
        ("{<<: [{x: 1}, {x: 2, y: 2}], '<<': 3}", {"x": 1, "y": 2, "<<": 3}),
    ],
)
def test_scalars_anchors_and_merges_read_as_in_yaml_1_2(project, written, expected):
    project.write("workflows/flow.yaml", HEAD + written)
    run(project)
    assert values(project) == {"it": expected}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{a: 1, a: 2}", 'line 12: the key "a" is duplicated'),
        ("1\nname: again", 'line 13: the key "name" is duplicated'),
        ("*nowhere", "line 12: the alias *nowhere"),
        ("&loop [*loop]", "line 12: the alias *loop"),
        ("!!python/name:os.getcwd", "line 12: the tag"),
        ("1\n\tweight: 1", "tabs"),
        ("1\n---\nname: second", "more than one"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(project, written, cause):
    project.write("workflows/flow.yaml", HEAD + written)
    text = words(refusal_of(project, "run", "flow"))
    assert "workflows/flow.yaml" in text
    assert cause in text


WORKFLOW = """\
name: déploiement
inputs:
  ville: {type: string}
  count: {type: integer}
jobs:
  - name: tâche
    steps:
      - name: étape
        task:
          type: model_method
          modelType: command/shell
          modelName: modèle
          methodName: execute
          inputs:
            run: |
              greeting="à ${{ inputs.ville }}"
              echo "$greeting" $(( ${{ inputs.count }} + 1 ))
"""
INPUTS = "ville: Besançon\ncount: 2\n"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16 with CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "tabs after colons": lambda text: text.replace(": ", ":\t").encode(),
    "markers and no last newline": lambda text: f"# note\n---\n{text}...".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_workflow_and_its_input_file_read_the_same_however_they_were_saved(project, form):
    project.write("workflows/flow.yaml", SAVED[form](WORKFLOW))
    project.write("inputs.yaml", SAVED[form](INPUTS))
    project.cli("run", "déploiement", "--input-file", "inputs.yaml")
    assert result_of(project, "étape", "déploiement")["stdout"] == "à Besançon 3"
