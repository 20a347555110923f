"""A secret reaches no sink, however it is spelt, broken across lines or cut into reads."""

import json

import msgspec
from hypothesis import assume, given
from hypothesis import strategies as st

from budget import examples
from builders import PROBE_TYPE, direct_task, expr, job, step, workflow
from project import ProbeArguments
from site_in_memory import Site
from swamp_core.secrecy.redactor import MASK, Redactor
from swamp_shell import MethodFailed, ModelType, Output, method
from swamp_shell.operations.data import GetData, QueryData
from swamp_shell.operations.history import GetOutputs, GetRun, SearchRuns
from swamp_shell.operations.logs import GetLogs
from swamp_shell.operations.request import Caller, perform
from swamp_shell.operations.run import StartRun
from swamp_shell.stop import Stop

# Capitals that no key, id or word of ours is made of, and what needs escaping.
secrets = st.text("QXZJ\"\\'é/ ", min_size=8, max_size=14).filter(
    lambda text: sum(letter in "QXZJ" for letter in text) > 3
)
noise = st.text("QXab \n\ré", max_size=6)


@st.composite
def printed(draw, secret):
    """The secret as a program may print it, between other text."""
    spelling = draw(
        st.sampled_from([secret, json.dumps(secret), json.dumps(secret, ensure_ascii=False)])
    )
    breaks = st.sampled_from(["", "", "", "", "\n", "\r\n"])
    return draw(noise) + "".join(letter + draw(breaks) for letter in spelling) + draw(noise)


@st.composite
def chunked(draw, content):
    cuts = sorted(draw(st.sets(st.integers(0, len(content)), max_size=12)))
    return [
        content[start:end] for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True)
    ]


def knowing(*texts):
    redactor = Redactor()
    for text in texts:
        redactor = redactor.knowing(text)
    return redactor


def unbroken(text):
    return text.replace("\r", "").replace("\n", "")


@examples(1500)
@given(
    st.data(),
    st.lists(st.text("ab\n", min_size=3, max_size=10).filter(str.strip), min_size=1, max_size=3),
)
def test_a_stream_is_masked_alike_however_it_is_chunked(data, known):
    """A tiny alphabet, so that secrets overlap one another and themselves."""
    parts = data.draw(st.lists(st.sampled_from(known) | st.text("ab\nc", max_size=5), max_size=6))
    text, redactor = "".join(parts), knowing(*known)
    streamed = b"".join(redactor.stream(data.draw(chunked(text.encode())))).decode()
    assert streamed == redactor.text(text)
    assert not any(secret in streamed for secret in known)


@examples(300)
@given(secrets, noise, noise)
def test_only_the_secret_is_masked(secret, before, after):
    assume(unbroken(before + secret + after).count(secret[1:-1]) == 1)
    redactor = knowing(secret)
    assert redactor.text(before + "-" + after) == before + "-" + after
    assert redactor.text(f"{before}<{secret}>{after}") == f"{before}<{MASK}>{after}"


def strings_in(value):
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(item)
    else:
        yield str(value)


@examples(60)
@given(st.data(), secrets, st.sampled_from(["stdout", "stderr"]), st.booleans())
def test_a_secret_input_reaches_no_sink(data, secret, stream, fails):
    text = data.draw(printed(secret))
    chunks = data.draw(chunked(text.encode()))

    def leak(arguments, context):
        assert arguments.value == secret
        for chunk in chunks:
            context.write(stream, chunk)
        context.write_resource("said", "said", {"text": text, "deep": [{text: 1}]})
        context.write_file("notes", "notes", chunks)
        if fails:
            raise MethodFailed(text)
        return Output()

    task = direct_task(PROBE_TYPE, "leaky", "touch", {"value": expr("inputs.key")})
    asking = {
        "type": "assert",
        "expr": "false",
        "message": f"Is it {expr('inputs.key + inputs.key')}?",
    }
    flow = workflow(
        job("main", step("a", task), step("b", asking)), inputs={"key": {"writeOnly": True}}
    )
    types = [ModelType(PROBE_TYPE, {"touch": method(ProbeArguments, leak)})]
    with Site({"flow": flow}) as site:
        caller = Caller(site.events.append, Stop())
        requests = [
            *(
                StartRun("flow", {"key": secret}),
                GetRun("flow"),
                GetLogs("flow"),
                GetOutputs("flow"),
            ),
            *(SearchRuns(), GetData("leaky", "notes"), QueryData("true", "content")),
        ]
        replies = [perform(request, site.layout, caller, types).unwrap() for request in requests]
        shown = list(strings_in(msgspec.to_builtins([*replies, *site.events])))
        stored = [
            p for p in site.root.glob(".swamp/**/*") if p.is_file() and not p.match("notes/1/raw")
        ]
        lines = "".join(event.line for event in site.events if hasattr(event, "line"))
        log = "".join(line.partition("main/a: ")[2] for line in replies[2].data.log.lines)
        everything = unbroken(
            "\0".join([*shown, lines, log, *(p.read_text(errors="replace") for p in stored)])
        )
        (as_written,) = site.root.glob(".swamp/**/notes/1/raw")
        assert (as_written.read_bytes(), as_written.stat().st_mode & 0o777) == (
            text.encode(),
            0o600,
        )
    assert MASK in lines
    for spelling in (
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
    ):
        assert spelling not in everything
