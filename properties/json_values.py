"""JSON-like values, leaning towards those that some reader gets wrong, and those readers."""

import json

import yaml
from hypothesis import strategies as st

from swamp_shell.store.documents import load_definition, load_stored

READERS = {
    "records": load_stored,
    "definitions": load_definition,
    "PyYAML": lambda content: yaml.load(content, yaml.SafeLoader),
    "libyaml": lambda content: yaml.load(content, yaml.CSafeLoader),
}

_LOOKALIKES = [
    *["no", "on", "Off", "y", "~", "null", "true", "<<", "=", "2026-01-01", "1e3", "09", "0o7"],
    *["0x1f", "1_000", "1:30", ".inf", ".nan", "-.5", "+1"],
    *["", " ", "- a", "a: b", "#", "*a", "&a", "!t", "---", "...", "? ", "%", "@", "`", "|", ">"],
    *[" 1e5", " 1e5,", "\\", '"', "'", '": ', "\\ud83d", "${{ x }}", "extra"],
]
_AWKWARD = "\0\t\n\r\x1b\x7f\x85\xa0\u2028\u2029\ufeff\ufffe\uffff\xe9\U0001f600"

texts = (
    st.text(max_size=8)
    | st.sampled_from(_LOOKALIKES)
    | st.lists(st.sampled_from([*_LOOKALIKES, *_AWKWARD, *"\n\n  "]), max_size=4).map("".join)
)
# YAML allows a plain key 1,024 characters, and an escape takes up to six.
_long_keys = st.builds(
    lambda unit, count: unit * count,
    st.sampled_from(["k", "\xe9", "\0", "\x85", '"', "a ", "\U0001f600"]),
    st.sampled_from([127, 171, 257, 499, 512, 1022, 1023, 3000]),
)
keys = st.one_of(texts, texts, _long_keys)
numbers = (
    st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from([1e16, 1e-7, -1.5e300, 5e-324, -0.0, 2**63, -(2**64), 10**30])
)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
maps = st.dictionaries(keys, values, max_size=3)


def exactly(value):
    """Tells 1 from 1.0 and from true, which `==` does not."""
    return json.dumps(value, sort_keys=True)
