"""A crash may cut the journal anywhere."""

from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from reference import Ask
from simulation import Simulation, outcome
from swamp_core.control.recovery import assess, recover
from swamp_core.retry.structure import check_structure
from swamp_core.run.codec import decode_run, encode_run
from swamp_core.run.journal import encode_lines, header_for, replay
from swamp_core.run.observation import Journal, observe
from swamp_core.run.templates import templates_of
from workflows import cases, seeds

FINISHED = ("succeeded", "failed", "skipped")


@st.composite
def journals(draw):
    """Of a first attempt or of a retry, as (simulation, record, lines)."""
    simulation = Simulation(draw(cases(gates=0)), draw(seeds))
    if simulation.run.status == "failed" and draw(st.booleans()):
        simulation.failing = frozenset(sorted(simulation.failing)[1::2])
        simulation.resume(Ask(keep=draw(st.booleans())))
    record, changes, _, _ = simulation.attempts[-1]
    return simulation, record, [encode_lines([entry]) for entry in (header_for(record), *changes)]


@examples(60)
@given(journals(), st.integers(0, 500))
def test_every_prefix_replays_to_a_valid_run_and_a_torn_line_counts_for_nothing(journal, cut):
    simulation, record, lines = journal
    workflow, final = simulation.workflow, dict(simulation.run.steps())
    finished = {}
    for count in range(1, len(lines) + 1):
        prefix = b"".join(lines[:count])
        replayed = replay(record, prefix)
        run = replayed.run
        assert replayed.is_whole
        assert decode_run(encode_run(run)).unwrap() == run
        assert check_structure(workflow, templates_of(workflow, run), run).unwrap()

        earlier, finished = finished, dict(run.steps_in(*FINISHED))
        assert earlier.keys() <= finished.keys()
        assert all(step == final[key] for key, step in finished.items())

        for line in lines[count : count + 1]:
            for torn in (line[: cut % len(line)], line[:-1]):
                assert replay(record, prefix + torn) == replayed
    assert run.jobs == simulation.run.jobs


@examples(30)
@given(journals(), st.integers(0, 500))
def test_a_journal_extends_only_the_record_that_its_whole_header_names(journal, cut):
    simulation, record, lines = journal
    assert replay(record, lines[0][: cut % len(lines[0])]) is None
    others = [simulation.run, *(attempt.opened for attempt in simulation.attempts[:-1])]
    assert [replay(other, b"".join(lines)) for other in others] == [None] * len(others)


@examples(100)
@given(journals(), st.data())
def test_recovering_from_any_prefix_repeats_no_finished_step_and_ends_the_same(journal, data):
    simulation, record, lines = journal
    whole = simulation.attempts[-1]
    count = data.draw(st.sampled_from(range(1, len(lines) + 1)), label="lines kept")
    replayed = replay(record, b"".join(lines[:count]))
    seen = observe(record, Journal(b"".join(lines[:count])))
    assert seen.run.status == "interrupted"
    assert (
        dict(seen.run.steps_in("unknown")).keys() == dict(replayed.run.steps_in("running")).keys()
    )

    # The simulation has only the children's last records, which are newer than this crash.
    for _, step in seen.run.steps_in("pending", "unknown"):
        if step.child_run:
            del simulation.world.runs[step.child_run.run.run_id]
    recovered = recover([seen], assess([seen], ()), "someone", simulation.now(), acknowledged=True)
    simulation.run = recovered.unwrap()[0].run
    simulation.execute(simulation.plan().unwrap().launch)

    finished = dict(seen.run.steps_in(*FINISHED))
    assert sorted(simulation.attempts[-1].called) == sorted(set(whole.called) - finished.keys())
    assert finished.items() <= dict(simulation.run.steps()).items()
    assert outcome(simulation.run) == outcome(whole.ended)
