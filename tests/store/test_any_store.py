"""What every store must do. Add a new one to the fixtures `runs` and `data`."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache

import pytest
from msgspec.structs import replace
from returns.pipeline import is_successful
from returns.result import Failure, Success

from memory_store import MemoryDataStore, MemoryRunStore
from swamp_core.control.recovery import assess, recover
from swamp_core.data.stored import DataKey
from swamp_core.data.writes import NewVersion
from swamp_core.execution.attempt_ends import attempt_started, opening_commit
from swamp_core.execution.launch import Launch
from swamp_core.instants import later
from swamp_core.limits import MIB
from swamp_core.questions import DataVersions
from swamp_core.refusals import RunOwned
from swamp_core.run import transitions
from swamp_core.run.changes import AttemptEnded, ProcessStarted, StepChanged
from swamp_core.run.history import commit, fold
from swamp_core.run.record import JobRun, Run, StepRun
from swamp_core.run.search import Filter
from swamp_shell.datastore import Datastore
from swamp_shell.secret_keeper import SecretKeeper
from swamp_shell.storage import CancelRequest, DataUnreadable, History
from swamp_shell.store.data import FileDataStore
from swamp_shell.store.layout import Layout
from swamp_shell.store.runs import FileRunStore

NOW = "2026-01-01T00:00:00.000Z"
WORKFLOW, OTHER = "0b0e5a52-3c1f-4f0e-9d55-6a1c2f7e8b90", "1b0e5a52-3c1f-4f0e-9d55-6a1c2f7e8b90"
STARTED = StepChanged("main", StepRun("a", "running", NOW))
FAILED = StepChanged("main", StepRun("a", "failed", NOW, NOW, "no"), last_lines=("é\u2028",))


STORES = ["files", "memory", "postgres"]


@pytest.fixture
def connect(postgres):
    """Gives a new request's way to one new database."""
    from swamp_shell.postgres.database import Database
    from swamp_shell.postgres.schema import migrate
    from swamp_shell.postgres.session import Session

    datastore = Datastore(postgres.new_database(), "k" * 32)
    with ExitStack() as sessions:
        migrate(sessions.enter_context(closing(Session(datastore, checks_schema=False))))
        yield lambda: sessions.enter_context(closing(Database(datastore)))


@pytest.fixture(params=STORES)
def runs(request, tmp_path):
    """Gives the store as a new request would see it."""
    if request.param == "postgres":
        connect = request.getfixturevalue("connect")
        return lambda: connect().runs(lambda run: run)
    if request.param == "files":
        return lambda: FileRunStore(Layout(str(tmp_path)))
    return cache(MemoryRunStore)


@pytest.fixture
def secrets(tmp_path):
    return SecretKeeper(Layout(str(tmp_path)), {})


@pytest.fixture(params=STORES)
def data(request, tmp_path, secrets):
    layout = Layout(str(tmp_path))
    if request.param == "postgres":
        return request.getfixturevalue("connect")().data(layout, secrets)
    return FileDataStore(layout, secrets) if request.param == "files" else MemoryDataStore()


def new_run(workflow=WORKFLOW):
    jobs = (JobRun(job_name="main", status="pending", steps=(StepRun("a", "pending"),)),)
    names = {"id": str(uuid.uuid4()), "workflow_id": workflow, "workflow_name": "flow"}
    return Run(**names, status="pending", started_at=NOW, is_redacted=True, jobs=jobs)


def begin(owned, run):
    launch = Launch(None, run, None, None if run.status == "pending" else run)
    started = attempt_started(launch, "someone", NOW, 0)
    opening = opening_commit(launch, started, pid=1, journal_id=str(uuid.uuid4()), log_file="log")
    owned.save(opening)
    return list(opening.changes)


def fail(owned):
    owned.append([STARTED, FAILED])
    run = owned.load().unwrap().run
    closing = commit(run, transitions.end_run(run, NOW, "failed"), AttemptEnded(NOW, "failed"))
    owned.save(closing)
    return [STARTED, FAILED, *closing.changes]


def failed_run(store, workflow=WORKFLOW):
    with store.own((run := new_run(workflow)).ref) as owned:
        begin(owned.unwrap(), run)
        fail(owned.unwrap())
    return run.ref


def test_a_run_that_was_never_saved_is_absent(runs):
    ref = new_run().ref
    with runs().own(ref) as owned:
        assert owned.unwrap().load() == runs().load(ref) == Success(None)
    assert (runs().find(ref.run_id), runs().listing().runs, runs().log_length(ref)) == (None, [], 0)


def test_a_run_has_one_owner_at_a_time_and_can_be_read_meanwhile(runs):
    ref = failed_run(runs())
    with runs().own(ref) as first, runs().own(ref) as second:
        assert is_successful(first) and second == Failure(RunOwned(ref))
        assert runs().load(ref).unwrap().run.status == "failed"
    with runs().own(ref) as third:
        assert is_successful(third)


def test_progress_shows_at_once_and_an_owner_that_leaves_interrupts_the_run(runs):
    run = new_run()
    with runs().own(run.ref) as owned:
        changes = begin(owned.unwrap(), run)
        owned.unwrap().append([STARTED])
        owned.unwrap().note_process(process := ProcessStarted("main", "a", 7, 1.0))
        live = runs().load(run.ref).unwrap().run
        assert (live.status, live.jobs[0].steps[0].status) == ("running", "running")
    seen = runs().load(run.ref).unwrap()
    assert (seen.run.status, seen.run.jobs[0].steps[0].status) == ("interrupted", "unknown")
    assert (seen.processes, seen.has_complete_journal) == ((process,), True)
    assert [each.status for each in runs().listing().runs] == ["interrupted"]

    with runs().own(run.ref) as owned:
        (recovery,) = recover(
            [seen], assess([seen], ()), "someone", NOW, acknowledged=True
        ).unwrap()
        owned.unwrap().save(recovery)
    assert runs().history(run.ref).unwrap().changes == [
        *changes,
        STARTED,
        process,
        *recovery.changes,
    ]
    assert runs().load(run.ref).unwrap().run == recovery.run


def test_every_change_is_kept_in_order_and_folds_to_the_run(runs):
    run, changes = new_run(), []
    for _ in range(3):
        with runs().own(run.ref) as owned:
            changes += [*begin(owned.unwrap(), run), *fail(owned.unwrap())]
        run = runs().load(run.ref).unwrap().run
    assert runs().history(run.ref).unwrap() == History(changes)
    assert (fold(changes), run.attempts) == (run, 3)


def test_runs_are_listed_and_found_by_workflow(runs):
    ours, theirs = failed_run(runs()), failed_run(runs(), OTHER)
    assert [each.ref for each in runs().listing(WORKFLOW).runs] == [ours]
    assert {each.ref for each in runs().listing().runs} == {ours, theirs}
    assert runs().find(theirs.run_id).workflow_id == OTHER
    assert runs().find(theirs.run_id, WORKFLOW) is runs().find(theirs.run_id[:8]) is None


def test_a_search_gives_the_newest_that_match(runs):
    store, refs = runs(), []
    for number in range(70):
        run = replace(new_run(OTHER if number % 2 else WORKFLOW), started_at=later(NOW, number))
        with store.own(run.ref) as owned:
            begin(owned.unwrap(), run)
            if number % 10:
                fail(owned.unwrap())
        refs.insert(0, run.ref)

    def found(limit=None, offset=0, **wanted):
        return [each.ref for each in runs().search(Filter(**wanted), limit, offset).runs]

    assert (found(), found(3, 63), found(0)) == (refs, refs[63:66], [])
    assert found(status="interrupted") == refs[9::10]
    assert (found(status="running"), found(2, workflow_id=WORKFLOW)) == ([], [refs[1], refs[3]])
    assert found(id_prefix=refs[40].run_id[:13]) == [refs[40]]
    assert found(since=later(NOW, 68), workflow_name="flow") == refs[:2]


def test_a_cancel_request_reaches_only_the_attempt_that_it_was_made_in(runs):
    run, request = new_run(), CancelRequest("someone", "wrong build")
    with runs().own(run.ref) as result:
        owned = result.unwrap()
        runs().ask_to_cancel(run.ref, request)
        begin(owned, run)
        assert owned.cancel_request() is None
        runs().ask_to_cancel(run.ref, request)
        assert owned.cancel_request() == request
        runs().ask_to_cancel(run.ref, None)
        assert owned.cancel_request() is None


def test_the_log_takes_whole_lines_from_any_thread_and_reads_by_position(runs):
    ref = failed_run(runs())
    with runs().own(ref) as owned, ThreadPoolExecutor(4) as pool:
        list(pool.map(owned.unwrap().log, (f"é{n:03}\n" for n in range(200))))
    assert runs().log_length(ref) == 1200
    assert len(set(runs().read_log(ref, 6, 1200).decode().splitlines())) == 199


def test_another_can_add_to_the_log_of_a_run_that_is_owned(runs):
    ref = failed_run(runs())
    with runs().own(ref) as owned:
        owned.unwrap().log("one\n")
        runs().add_to_log(ref, "two\n")
        owned.unwrap().log("three\n")
    assert runs().read_log(ref, 0, runs().log_length(ref)) == b"one\ntwo\nthree\n"


def test_of_many_who_look_and_then_start_under_admission_only_one_starts(runs):
    def start_unless_there_is_one(store):
        with store.admission(WORKFLOW):
            if not store.listing(WORKFLOW, afresh=True).runs:
                failed_run(store)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start_unless_there_is_one, [runs() for _ in range(8)]))
    assert len(runs().listing(WORKFLOW).runs) == 1


def test_a_deleted_run_leaves_nothing_and_takes_no_other(runs):
    gone, kept = failed_run(runs()), failed_run(runs())
    with runs().own(gone) as owned:
        owned.unwrap().log("a line\n")
        owned.unwrap().delete()
    assert (runs().load(gone), runs().history(gone)) == (Success(None), Success(History([])))
    assert (runs().log_length(gone), [each.ref for each in runs().listing().runs]) == (0, [kept])


def version_of(name, model="model"):
    key = DataKey("test/probe", model, name)
    return NewVersion(
        key=key, content_type="text/plain", lifetime="1d", garbage_collection=1, tags={}, owner={}
    )


def test_versions_count_up_also_for_writers_at_once(data):
    new = version_of("a")
    with ThreadPoolExecutor(4) as pool:
        written = list(pool.map(lambda _: data.write(new, lambda n: [b"v", b"%d" % n]), range(12)))
    assert sorted(each.number for each in written) == data.versions(new.key) == list(range(1, 13))
    assert (data.find(new.key).number, data.find(new.key, 3).metadata.size) == (12, 2)
    assert (data.latest(new.key), data.latest(version_of("b").key)) == (12, None)
    assert (data.content(new.key, 7), data.find(new.key, 13)) == (b"v7", None)


def test_content_that_does_not_name_its_number_gets_the_next_all_the_same(data):
    new = replace(version_of("a"), names_its_number=False)
    with ThreadPoolExecutor(4) as pool:
        written = list(pool.map(lambda n: data.write(new, lambda _: [b"%d" % n]), range(12)))
    assert [data.content(new.key, each.number) for each in written] == [
        b"%d" % n for n in range(12)
    ]
    assert [data.find(new.key, each.number) for each in written] == written
    assert data.write(replace(new, after=20), lambda _: []).number == 21


def test_names_are_listed_by_model_and_removed_by_version(data):
    a, b, other = (
        data.write(each, lambda _: [b""]).key
        for each in (version_of("a"), version_of("b"), version_of("a", "other"))
    )
    data.write(version_of("a"), lambda _: [b""])
    assert (data.keys("test/probe", "model"), data.all_keys()) == ([a, b], [a, b, other])
    data.remove(a, [1])
    data.remove(b)
    assert (data.versions(a), data.find(b), data.all_keys()) == ([2], None, [a, other])
    with pytest.raises(DataUnreadable):
        data.content(a, 1)


def test_versions_are_selected_by_model_tag_and_writer(data):
    def write(name, run, step, colour, model="model"):
        owner = {"workflowRunId": run, "jobName": "main", "stepName": step}
        new = replace(version_of(name, model), owner=owner, tags={"colour": colour})
        return data.write(new, lambda _: [b""])

    old, _, one, two = (write("a", *by, "red") for by in ("1x", "2x", "2x", "2y"))
    was_red, blue = write("b", "1", "x", "red"), write("b", "2", "x", "blue")
    other, red = write("a", "1", "x", "red", "other"), ("colour", "red")
    assert data.select(DataVersions("newest")) == [two, blue, other]
    assert data.select(DataVersions("current", tag=red)) == [one, two, other]
    assert data.select(DataVersions("current", ("test/probe", "model"))) == [one, two, blue]
    every = data.select(DataVersions("every", ("test/probe", "model"), red))
    assert (len(every), every[0], every[-1]) == (5, old, was_red)


def test_content_of_any_size_comes_back_whole(data, secrets):
    secrets.learn("declared", "hunter2")
    content = b"\0\xff" * (MIB - 2) + b"hunter2" + bytes(MIB)
    version = data.write(version_of("é\0/"), lambda _: [content], secrets=secrets.redactor("data"))
    assert data.content(version.key, 1) == content
    assert data.shown_content(version) == content.replace(b"hunter2", b"***")


def test_a_file_is_kept_as_written_and_shown_without_its_secrets(data, secrets):
    secrets.learn("declared", "hunter2")
    secrets = secrets.redactor("data")
    version = data.write(version_of("a"), lambda _: [b"key hun", b"ter2"], secrets=secrets)
    assert (data.content(version.key, 1), data.shown_content(version)) == (
        b"key hunter2",
        b"key ***",
    )
