"""A run's asserts as JUnit XML."""

from __future__ import annotations

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from swamp_core.run.view import RunView, StepView
from swamp_shell.text import printable


def junit_xml(runs: Iterable[RunView]) -> str:
    """Any other failed step is an error, so that a report is never green for a failed run."""
    root = Element("testsuites")
    for run in runs:
        for job in run.jobs:
            cases = [step for step in job.steps if step.assert_result or _is_error(step)]
            if cases:
                suite = SubElement(root, "testsuite", name=_text(f"{run.workflow_name}.{job.name}"))
                for step in cases:
                    _add_case(suite, step)
                _count(suite)
    _count(root)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def _is_error(step: StepView) -> bool:
    return step.status == "unknown" or (step.status == "failed" and not step.allowed_failure)


def _add_case(suite: Element, step: StepView) -> None:
    case = SubElement(suite, "testcase", name=_text(step.name), classname=suite.get("name", ""))
    case.set("time", f"{(step.duration or 0) / 1000:.3f}")
    result = step.assert_result
    if result is None:
        SubElement(case, "error", message=_text(step.error or "Its outcome is unknown"))
    elif not result.passed:
        failure = SubElement(case, "failure", message=_text(result.message), type=result.severity)
        failure.text = _text(result.expr)


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len(list(element.iter(tag)))))


def _text(text: str) -> str:
    """XML cannot hold most control characters, even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text, keeps_lines=True))
