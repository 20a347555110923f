"""What we write is read back the same, by us and by others; and our reader takes any bytes."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from json_values import READERS, exactly, maps
from swamp_shell.store.document_error import DocumentError
from swamp_shell.store.documents import dump, load_definition, load_stored
from swamp_shell.store.yaml_writer import block_yaml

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
