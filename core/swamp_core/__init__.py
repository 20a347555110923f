"""The values and decisions of the engine. Nothing here does I/O or reads a clock.

To plan a retry from values alone: `read_workflow`, `decode_run`, then `plan_retry`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Advice",
    "Explanation",
    "JobRun",
    "JobView",
    "KeptStep",
    "Preview",
    "Refusal",
    "ResetStep",
    "RetryPlan",
    "Run",
    "RunSummary",
    "RunView",
    "StepKey",
    "StepRun",
    "StepView",
    "Timeline",
    "Workflow",
    "decode_run",
    "encode_run",
    "explain",
    "plan_retry",
    "read_workflow",
    "refusals",
]

if TYPE_CHECKING:
    from swamp_core import refusals
    from swamp_core.advice.command import Advice, Explanation
    from swamp_core.advice.wording import explain
    from swamp_core.definition.workflow import StepKey, Workflow
    from swamp_core.refusals import Refusal
    from swamp_core.retry.plan import RetryPlan, plan_retry
    from swamp_core.retry.preview import KeptStep, Preview, ResetStep
    from swamp_core.run.attempts import Timeline
    from swamp_core.run.codec import decode_run, encode_run
    from swamp_core.run.record import JobRun, Run, StepRun
    from swamp_core.run.summary import RunSummary
    from swamp_core.run.view import JobView, RunView, StepView
    from swamp_core.validation.checks import read_workflow
else:
    _HOMES = {
        "advice.command": ("Advice", "Explanation"),
        "advice.wording": ("explain",),
        "definition.workflow": ("StepKey", "Workflow"),
        "refusals": ("Refusal",),
        "retry.plan": ("RetryPlan", "plan_retry"),
        "retry.preview": ("KeptStep", "Preview", "ResetStep"),
        "run.attempts": ("Timeline",),
        "run.codec": ("decode_run", "encode_run"),
        "run.record": ("JobRun", "Run", "StepRun"),
        "run.summary": ("RunSummary",),
        "run.view": ("JobView", "RunView", "StepView"),
        "validation.checks": ("read_workflow",),
    }

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that a command imports only what it needs."""
        if name == "refusals":
            return import_module(f"{__name__}.refusals")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
