"""What we write is read back the same, by us and by others; and our reader takes any bytes."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from json_values import exactly, keys, maps, texts, values
from simulation import Simulation
from swamp_core.run.codec import decode_run, encode_run
from swamp_shell.store.documents import DocumentError, dump, load_definition, load_stored
from swamp_shell.store.yaml_writer import block_yaml
from workflows import cases, seeds

OTHER_READERS = {
    "PyYAML": lambda content: yaml.load(content, yaml.SafeLoader),
    "libyaml": lambda content: yaml.load(content, yaml.CSafeLoader),
}
READERS = {"records": load_stored, "definitions": load_definition, **OTHER_READERS}
WRITERS = {"record": dump, "block": lambda document: block_yaml(document).encode()}


@pytest.mark.parametrize("writer", WRITERS)
@examples(300)
@given(document=maps)
def test_every_reader_gets_back_what_we_wrote(writer, document):
    content = WRITERS[writer](document)
    for name, read in READERS.items():
        assert exactly(read(content)) == exactly(document), name


@examples(200)
@given(maps, st.sampled_from([False, True, None]), st.sampled_from("\"'|>"), st.booleans())
def test_we_read_any_style_of_yaml_with_or_without_a_bom_and_crlf(document, flow, style, windows):
    line_break, bom = ("\r\n", "\ufeff") if windows else ("\n", "")
    text = yaml.safe_dump(
        document, default_flow_style=flow, default_style=style, line_break=line_break
    )
    assert exactly(load_definition((bom + text).encode())) == exactly(document)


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
    saved = dump(encode_run(loaded))
    assert decode_run(load_stored(saved)).unwrap() == loaded
    for name, read in READERS.items():
        assert exactly(read(saved)) == exactly(record), name


_SYNTAX = [
    *["a", "b", "1", "0x1", ".inf", "~", "&x", "*x", "&y", "*y", "<<", ":", ",", "[", "]", "{"],
    *["}", "'", '"', "#", "|", ">", "|+", "?", "-", "---", "...", "!", "!t", "\\", "\\ud800"],
    *["a: ", "<<: ", "- ", "? ", "&x ", "*x ", "\n", "\n", "\n  ", "\t", " ", "\r", "%YAML 1.2\n"],
    *["!!int ", "!!str ", "!!map ", "!!float ", "!%ff ", "\ufeff", "\0", "\xe9"],
]
soups = st.lists(st.sampled_from(_SYNTAX), max_size=12).map(lambda words: "".join(words).encode())


def is_json_like(value):
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_json_like(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_json_like, value))
    return value is None or isinstance(value, str | int | float)


@examples(1500)
@given(soups | st.binary(max_size=20))
def test_any_bytes_give_plain_data_or_an_error_that_says_where(content):
    for read in (load_definition, load_stored):
        try:
            assert is_json_like(read(content))
        except DocumentError as error:
            assert str(error).startswith(("line ", "holds more than one"))
