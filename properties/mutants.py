"""Deliberate faults in the core, each with the properties that must notice it."""

from typing import NamedTuple


class Mutant(NamedTuple):
    fault: str
    file: str
    old: str
    new: str
    caught_by: str


RESET = "test_reset_properties.py"
SCHEDULING = "test_scheduling_properties.py"
REFUSALS = "test_refusal_properties.py"
JOURNAL = "test_journal_properties.py"
DRY_RUN = "test_dry_run_properties.py"
MACHINE = "test_operator_machine.py"
RECORDS = "test_record_properties.py"
EXPRESSIONS = "test_expression_fuzzing.py"
PLACEMENT = "test_shell_variable_fuzzing.py"

MUTANTS = [
    Mutant(
        "only direct dependents are reset",
        "definition/graph.py",
        "frontier += fresh",
        "pass",
        RESET,
    ),
    Mutant(
        "dependent jobs are not reset",
        "retry/reset_set.py",
        "if job.name in later_jobs:",
        "if False:",
        RESET,
    ),
    Mutant(
        "the whole job of a failed step is reset",
        "retry/reset_set.py",
        "for name in names)",
        "for name in (step.name for step in job.steps))",
        RESET,
    ),
    Mutant(
        "jobs with no reset step are reset",
        "retry/reset.py",
        "is_untouched = all(each.reason is None for each in step_resets)",
        "is_untouched = False",
        RESET,
    ),
    Mutant(
        "a reset step keeps its output",
        "run/transitions.py",
        "child_run=child,\n        extra",
        "child_run=child, output=step.output, extra",
        RESET,
    ),
    Mutant("allowed failures are retried", "run/record.py", "if step.is_failure\n", "\n", RESET),
    Mutant(
        "check 1 overlooks an unfinished job",
        "retry/checks.py",
        "if not steps and not jobs:",
        "if not steps:",
        RESET,
    ),
    Mutant(
        "check 2 overlooks a failed job with no failed step",
        "retry/checks.py",
        "job.job_name not in explained",
        "False",
        RESET,
    ),
    Mutant(
        "--keep-succeeded keeps a dependent's iterations",
        "retry/reset.py",
        "and not self.reset_set.keeps_nothing_of(key)",
        "",
        RESET,
    ),
    Mutant(
        "a cap admits one too many",
        "execution/scheduler.py",
        "active < lane.cap",
        "active <= lane.cap",
        SCHEDULING,
    ),
    Mutant(
        "a job ignores the workflow's cap",
        "execution/scheduler.py",
        "entry.concurrency or turn.state.program.workflow.concurrency",
        "entry.concurrency",
        SCHEDULING,
    ),
    Mutant(
        "a gate does not hold back the next level",
        "execution/scheduler.py",
        "elif later and not is_waiting_at_gate and",
        "elif later and",
        SCHEDULING,
    ),
    Mutant(
        "weights are ignored",
        "definition/graph.py",
        "(node.weight, node.name)",
        "node.name",
        SCHEDULING,
    ),
    Mutant(
        "a skipped step counts as completed",
        "run/conditions.py",
        'status in ("succeeded", "failed")',
        "True",
        SCHEDULING,
    ),
    Mutant(
        "a forEach succeeds if any iteration does",
        "run/conditions.py",
        '"failed" if "failed" in statuses else "succeeded"',
        '"succeeded" if "succeeded" in statuses else "failed"',
        SCHEDULING,
    ),
    Mutant(
        "an assert at the threshold is allowed to fail",
        "execution/tasks.py",
        "< SEVERITIES.index(threshold)",
        "<= SEVERITIES.index(threshold)",
        SCHEDULING,
    ),
    Mutant(
        "the newest of several runs is picked",
        "control/selection.py",
        "if len(runs) == 1:",
        "if runs:",
        REFUSALS,
    ),
    Mutant(
        "--from passes over a rejected gate",
        "retry/from_step.py",
        " or step.is_rejected",
        "",
        REFUSALS,
    ),
    Mutant(
        "a withheld input is not asked for again",
        "retry/withheld.py",
        "if not missing:",
        "if True:",
        REFUSALS,
    ),
    Mutant(
        "a rejection is an allowed failure",
        "run/transitions.py",
        '"Approval rejected", allowed=False',
        '"Approval rejected", allowed=True',
        MACHINE,
    ),
    Mutant(
        "a retry runs succeeded steps again",
        "retry/reset.py",
        "if key not in self.reset_set:",
        "if not self.reset_set.entries:",
        MACHINE,
    ),
    Mutant(
        "the dry run lists succeeded steps as kept",
        "retry/plan.py",
        "if not reason\n",
        'if not reason or step.status == "succeeded"\n',
        DRY_RUN,
    ),
    Mutant(
        "the dry run leaves out continued children",
        "control/resume.py",
        "tuple(plan.preview for plan in below)",
        "()",
        DRY_RUN,
    ),
    Mutant(
        "a torn journal line is replayed",
        "run/journal.py",
        '*lines, _torn = journal.split(b"\\n")',
        "lines = journal.splitlines()",
        JOURNAL,
    ),
    Mutant(
        "a journal is replayed over another attempt",
        "run/journal.py",
        "record.journal_id == header.journal_id",
        "True",
        JOURNAL,
    ),
    Mutant(
        "unknown keys are dropped on saving", "run/codec.py", "document |= value", "pass", RECORDS
    ),
    Mutant(
        "a brace in a map literal closes a template",
        "expression/template.py",
        " and depth == 0",
        "",
        EXPRESSIONS,
    ),
    Mutant(
        "the analysis misses what `has` reads",
        "expression/analysis.py",
        "reads[*path, node.key] = None",
        "pass",
        EXPRESSIONS,
    ),
    Mutant(
        "a value in single quotes is split into words",
        "scripts/scanner.py",
        '"{variable}"',
        "{variable}",
        PLACEMENT,
    ),
]
