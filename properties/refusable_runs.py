"""What can go wrong with a run that could have been retried, and the refusal that each earns."""

import uuid

from hypothesis import strategies as st
from msgspec.structs import replace

from builders import assertion, expr, gate, job, nested, probe, workflow
from simulation import Simulation
from swamp_core import refusals
from swamp_core.run.record import ChildLink, JobRun, StepRun
from swamp_core.run.transitions import map_steps, with_jobs
from workflows import seeds

MISHAPS = {}


def earns(refusal):
    def register(mishap):
        MISHAPS[mishap] = refusal
        return mishap

    return register


class Situation:
    """A failed run, its workflow, and a request to resume it. Mishaps edit all three."""

    def __init__(self, case, draw):
        self.case, self.flow, self.draw = case, case.flow, draw
        self.request = {"workflow_id_or_name": "flow", "keep_succeeded": draw(st.booleans())}
        self.rival, self.copies, self.is_owned, self.is_damaged = [], 0, False, False
        self.has_records, self.parents = True, []
        self.simulate().finish()
        self.run = self.simulation.run

    def simulate(self):
        self.simulation = Simulation(self.case, self.draw(seeds))
        return self.simulation

    def rerun_with(self, step, approve):
        """The step gets a first-level job of its own. `approve=None` leaves gates waiting."""
        self.flow["jobs"].append(job(f"for-{step['name']}", step))
        simulation = self.simulate()
        self.run = simulation.run if approve is None else simulation.finish(approve).run

    def records(self):
        if not self.has_records:
            return []
        others = [run for run in self.simulation.world.runs.values() if run.id != self.run.id]
        ids = (str(uuid.UUID(int=10**9 + index, version=4)) for index in range(self.copies))
        return [
            *others,
            *self.parents,
            *self.rival,
            self.run,
            *(replace(self.run, id=each) for each in ids),
        ]

    def pick(self, *choices):
        return self.draw(st.sampled_from(choices))

    def any_job(self):
        return self.pick(*self.flow["jobs"])

    def edit_step(self, among=None, **fields):
        victim = self.pick(*(key for key, _ in among or self.run.steps()))
        self.run = map_steps(self.run, lambda k, s: replace(s, **fields) if k == victim else s)

    def edit_job(self, name, **fields):
        jobs = (replace(j, **fields) if j.job_name == name else j for j in self.run.jobs)
        self.run = with_jobs(self.run, jobs)


# Those that run the workflow again come first, as they would undo the others.


@earns(refusals.RepeatedStepName)
def two_jobs_use_one_step_name(it):
    name = it.any_job()["steps"][0]["name"]
    it.rerun_with(probe(name, each="[]"), approve=True)


@earns(refusals.AmbiguousStep)
def from_names_a_step_of_two_jobs(it):
    it.flow["jobs"].append(job("twin-job", probe("twin")))
    it.rerun_with(probe("twin"), approve=True)
    it.request["from_step"] = "twin"


@earns(refusals.AwaitingApproval)
def a_gate_waits(it):
    it.rerun_with(gate("waiting"), approve=None)


@earns(refusals.UnfinishedWork)
def a_rejection_left_work_pending(it):
    it.flow["jobs"].append(job("later", probe("never"), needs="for-refused"))
    it.rerun_with(gate("refused"), approve=False)


@earns(refusals.OutsideResetSet)
def from_leaves_a_rejected_gate_behind(it):
    it.flow["jobs"].append(job("aside", probe("unrelated")))
    it.rerun_with(gate("rejected"), approve=False)
    it.request["from_step"] = "unrelated"


@earns(refusals.InputsNeeded)
def an_earlier_resume_gave_an_input(it):
    reader = probe("reader", expr(it.pick("inputs.token", "run.inputs['token']", "inputs.token.x")))
    reader["guard"] = expr("inputs.missing")
    it.rerun_with(reader, approve=True)
    it.run = replace(it.run, resume_inputs=("token",))


@earns(refusals.ApprovalOutdated)
def an_input_changes_what_was_approved(it):
    it.rerun_with(gate("asked", f"Ship {expr('inputs.?version')}?"), approve=True)
    it.request["inputs"] = {"version": "6.6"}


@earns(refusals.ItemDisplaced)
def a_failed_object_left_its_collection(it, name="objects", **keys):
    objects = [{"n": number} for number in range(it.pick(2, 3))]
    step = assertion(name, "false", each=str(objects), **keys)
    it.rerun_with(step, approve=True)
    step["forEach"]["in"] = expr(str(objects[1:]))


@earns(refusals.ItemDisplaced)
def an_object_whose_expression_failed_left_its_collection(it):
    a_failed_object_left_its_collection(it, "unreadable", guard=expr("inputs.missing"))


@earns(refusals.CannotMarkDone)
def an_assert_is_to_be_marked_done(it):
    it.rerun_with(assertion("untrue", "false"), approve=True)
    it.request |= {"mark_done": ("untrue",), "reason": "by hand"}


@earns(refusals.WrongKindOfStep)
def only_names_no_iteration(it):
    it.rerun_with(probe("whole"), approve=True)
    it.request["only"] = ("whole",)


@earns(refusals.NoWorkers)
def a_step_is_to_run_on_a_worker_and_there_is_no_datastore(it):
    it.rerun_with(probe("placed"), approve=True)
    it.flow["jobs"][-1]["steps"][0]["target"] = "build-host"


@earns(refusals.ChildRefused)
def a_gate_waits_in_a_child(it):
    """Last of these, as it edits the record."""
    it.case.documents["gated"] = workflow(job("main", gate("inner")), name="gated")
    it.rerun_with(nested("call", "gated", {"who": "call"}), approve=None)
    for waiting, _ in it.run.steps_in("waiting_approval"):
        it.edit_step([(waiting, None)], status="succeeded")


# Corrupted records.


@earns(refusals.UnknownTemplate)
def a_failed_step_names_no_template(it):
    failed = [pair for pair in it.run.steps() if pair[1].is_failure]
    it.edit_step(failed, for_each_template=None, step_name="older-x")


@earns(refusals.UnfinishedWork)
def a_step_is_unfinished(it):
    it.edit_step(status=it.pick("pending", "running", "waiting_approval"))


@earns(refusals.UnfinishedWork)
def a_job_is_unfinished(it):
    it.edit_job(it.any_job()["name"], status=it.pick("pending", "running", "waiting_approval"))


@earns(refusals.NoFailedStep)
def a_failed_job_has_no_failed_step(it):
    victim, fields = it.any_job()["name"], it.pick({"allowed_failure": True}, {"status": "skipped"})
    it.run = map_steps(it.run, lambda key, s: replace(s, **fields) if key.job == victim else s)
    it.edit_job(victim, status="failed")


@earns(refusals.UnknownOutcome)
def it_was_suspended_with_a_step_in_flight(it):
    it.edit_step(status="running", child_run=None)
    it.run = replace(it.run, status="suspended")


@earns(refusals.GivenUp)
def its_parent_was_cancelled(it):
    caller = StepRun("call", "pending", child_run=ChildLink(it.run.ref, {}))
    jobs = (JobRun(job_name="main", status="running", steps=(caller,)),)
    parent = replace(it.run, id=str(uuid.UUID(int=7, version=4)), status="cancelled", jobs=jobs)
    it.parents = [parent]
    it.run = replace(it.run, status="suspended", ancestors=(parent.ref,))


@earns(refusals.RunClosed)
def it_was_closed(it):
    it.run = replace(it.run, status="cancelled", is_closed=True)
    it.request["run_id"] = it.run.id


@earns(refusals.AnotherRunIsUnfinished)
def another_run_of_its_exclusive_workflow_is_suspended(it):
    it.flow["exclusive"] = True
    it.rival = [replace(it.run, id=str(uuid.UUID(int=8, version=4)), status="suspended")]
    it.request["run_id"] = it.run.id


@earns(refusals.NoRuns)
def the_workflow_has_never_run(it):
    it.has_records = False


@earns(refusals.NoCandidate)
def no_run_is_failed_or_suspended(it):
    it.run = replace(it.run, status=it.pick("succeeded", "cancelled", "running"), pid=None)


@earns(refusals.WrongStatus)
def the_named_run_is_not_failed_or_suspended(it):
    no_run_is_failed_or_suspended(it)
    it.request["run_id"] = it.run.id


@earns(refusals.AmbiguousRun)
def several_runs_failed(it):
    it.copies = it.pick(1, 2, 21)


@earns(refusals.UnreadableRecord)
def the_record_is_damaged(it):
    it.is_damaged = True
    it.request["run_id"] = it.pick(None, it.run.id)


@earns(refusals.RunOwned)
def another_process_owns_the_run(it):
    it.is_owned = True


# Edited workflows.


@earns(refusals.StructureChanged)
def the_workflow_has_grown(it):
    if it.pick("step", "job") == "step":
        it.any_job()["steps"].append(probe("added"))
    else:
        it.flow["jobs"].append(job("added-job", probe("added")))


@earns(refusals.InvalidDefinition)
def the_workflow_is_broken(it):
    faults = ({"needs": "nothing"}, {"needs": "broken"}, {"guard": expr("1 +")}, {"stepz": 1})
    it.any_job()["steps"].append(probe("broken", **it.pick(*faults)))


# Wrong requests.


@earns(refusals.InvalidInputs)
def an_input_does_not_fit(it):
    it.flow["inputs"] = {"count": {"type": "integer"}}
    it.request["inputs"] = {"count": it.pick("many", [1], 1.5)}


@earns(refusals.UnknownWorkflow)
def the_workflow_is_misspelt(it):
    it.request["workflow_id_or_name"] = it.pick("flwo", "../flow", "")


@earns(refusals.RunNotFound)
def the_run_id_is_wrong(it):
    it.request["run_id"] = it.pick("f00", "../x", "")


@earns(refusals.UnknownStep)
def from_names_no_step(it):
    it.request["from_step"] = it.pick("nothing", "a-q", "")


@earns(refusals.PlanChanged)
def another_plan_was_shown(it):
    it.request["plan_digest"] = "of another plan"


@earns(refusals.BadRequest)
def job_is_given_without_from(it):
    it.request["job"] = it.any_job()["name"]
