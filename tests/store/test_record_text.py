"""How a record is spelt: briefly where every reader takes that alike, and only once."""

import pytest
import yaml

from swamp_core.run.record import JobRun, Run, StepRun
from swamp_shell.store.record_text import RecordText


def run_with(*steps):
    jobs = (JobRun(job_name="main", status="failed", steps=steps),)
    return Run(id="r", workflow_id="w", workflow_name="flow", status="failed", jobs=jobs)


def test_small_results_take_a_line_each():
    step = StepRun("a", "succeeded", output={"n": [1, 2]}, data_artifacts=({"name": "log"},))
    lines = [line.strip() for line in RecordText().of(run_with(step)).decode().splitlines()]
    assert '"output": {"n": [1, 2]},' in lines
    assert '"dataArtifacts": [{"name": "log"}]' in lines


@pytest.mark.parametrize(
    "output", [1e16, [1e-7, 1], {"n": 1e300}, ["\x7f"], ["a\u2028b"], {"k" * 1100: 1}]
)
def test_results_that_yaml_would_misread_on_one_line_read_back_whole(output):
    text = RecordText().of(run_with(StepRun("a", "succeeded", output=output)))
    assert yaml.safe_load(text)["jobs"][0]["steps"][0]["output"] == output


def test_only_the_steps_that_changed_are_spelt_again():
    kept, text = StepRun("a", "succeeded"), RecordText()
    before = run_with(kept, StepRun("b", "failed"))
    text.learn(before, RecordText().of(before).replace(b'"stepName": ', b'"stepName":   '))
    after = text.of(run_with(StepRun("b", "pending"), kept))
    assert b'"stepName":   "a"' in after
    assert b'"stepName": "b"' in after
