"""Run records round-trip through YAML."""

import yaml
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from budget import examples
from json_values import READERS, exactly, keys, maps, texts, values
from simulation import Simulation
from swamp_core.run.codec import decode_run, encode_run
from swamp_core.run.transitions import map_steps, with_jobs, with_steps
from swamp_shell.store.documents import dump, load_stored
from swamp_shell.store.record_text import RecordText
from workflows import cases, seeds


@st.composite
def records(draw):
    """A real record with arbitrary values in it, and keys that we do not know at every level."""
    simulation = Simulation(draw(cases(gates=3)), draw(seeds)).finish(approve=draw(st.booleans()))
    record = encode_run(simulation.run)
    record["tags"] = draw(st.dictionaries(keys, texts, max_size=2))
    if inputs := draw(maps):
        record["inputs"] = inputs
    steps = [step for job in record["jobs"] for step in job["steps"]]
    draw(st.sampled_from(steps))["output"] = draw(maps)
    draw(st.sampled_from(steps))["dataArtifacts"] = draw(st.lists(maps, max_size=2))
    inner = [s[key] for s in steps for key in ("approvalDecision", "assertResult") if key in s]
    unknown = {draw(keys): draw(values), "extra": draw(values)}
    for level in (record, record["stepProgress"], record["jobs"][-1], steps[0], *inner):
        level.update(unknown)
    return simulation.run, record


@examples(60)
@given(records(), st.booleans())
def test_a_record_survives_a_load_and_a_save_with_the_keys_that_we_do_not_know(drawn, is_block):
    run, record = drawn
    assert decode_run(load_stored(dump(encode_run(run)))).unwrap() == run
    content = yaml.safe_dump(record, default_style='"').encode() if is_block else dump(record)
    loaded = decode_run(load_stored(content)).unwrap()
    saved = RecordText().of(loaded)
    assert decode_run(load_stored(saved)).unwrap() == loaded
    for name, read in READERS.items():
        assert exactly(read(saved)) == exactly(record), name


@examples(60)
@given(records(), st.data())
def test_a_record_that_keeps_the_text_of_unchanged_steps_reads_as_if_spelt_afresh(drawn, data):
    content = RecordText().of(decode_run(drawn[1]).unwrap())
    loaded, text = decode_run(load_stored(content)).unwrap(), RecordText()
    text.learn(loaded, content)
    changed = map_steps(
        loaded, lambda _, s: replace(s, error=data.draw(texts)) if data.draw(st.booleans()) else s
    )
    reordered = with_jobs(changed, (with_steps(j, j.steps[::-1]) for j in changed.jobs[::-1]))
    for run in (loaded, changed, reordered):
        for read in (READERS["records"], READERS["libyaml"]):
            assert exactly(read(text.of(run))) == exactly(read(dump(encode_run(run))))
