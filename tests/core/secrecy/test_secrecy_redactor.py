"""A known secret becomes `***`, however it is spelt, nested or cut up."""

from functools import reduce

import pytest

from swamp_core.secrecy.derived import made_of_secrets
from swamp_core.secrecy.redactor import Held, Redactor


def knowing(*secrets):
    return reduce(Redactor.knowing, secrets, Redactor())


TEXTS = [
    ([], "nothing is known", "nothing is known"),
    (["abc"], "ab bc", "ab bc"),
    (["abc"], "abc, xabcx and abc", "***, x***x and ***"),
    (["abc"], "abcabc ab", "****** ab"),
    (["aaa"], "baaaab", "b***b"),
    (["abc", "bcd"], "xabcdx", "x***x"),
    (["bcd", "abcdef"], "xabcdefx bcd abcde", "x***x *** a***e"),
    (["abc", "password"], "password abc passwor", "*** *** passwor"),
    (["password", "word123"], "a password123 b", "a *** b"),
    (["1234567"], "123\n4567 1234567", "123\n4567 ***"),
    (["12345678"], "\na\r\n123\r\n45\n678\nb\n", "\na\r\n***\nb\n"),
    (["12345678"], "a\r1\r2345678\r12345678b", "a\r***\r***b"),
    (["1234\n5678"], "a 12345678 b", "a *** b"),
    (["a\nb"], "ab a\nb", "ab ***"),
    (["pässwörd"], "é pässwörd é", "é *** é"),
]


@pytest.mark.parametrize(
    ("secrets", "text", "shown"), [*TEXTS, (["a\udcffb"], "\udcfe a\udcffb", "\udcfe ***")]
)
def test_a_secret_is_masked_in_text(secrets, text, shown):
    assert knowing(*secrets).text(text) == shown


@pytest.mark.parametrize(("secrets", "text", "shown"), TEXTS)
def test_a_stream_reads_the_same_however_it_is_cut(secrets, text, shown):
    redactor, content = knowing(*secrets), text.encode()
    halves = [[content[:at], content[at:]] for at in range(len(content) + 1)]
    for chunks in (*halves, [bytes([byte]) for byte in content]):
        assert b"".join(redactor.stream(chunks)) == shown.encode()
        assert redactor.is_in(chunks) == (text != shown)


@pytest.mark.parametrize(
    ("secrets", "chunk", "ready", "held"),
    [
        ([], b"ab", b"ab", Held()),
        (["abc"], b"x ax", b"x ax", Held()),
        (["abc"], b"x ab", b"x ", Held(b"ab")),
        (["abc"], b"x abc", b"x ***", Held()),
        (["abc"], b"abc", b"***", Held()),
        (["aab"], b"x aa", b"x ", Held(b"aa")),
        (["abc", "bcd"], b"x abc", b"x ***", Held(b"bc", 2)),
        (["password"], b"a\nb pass\nw", b"a\nb ", Held(b"pass\nw")),
        (["password"], b"password\n", b"***\n", Held()),
        (["password", "a pie"], b"x a p", b"x ", Held(b"a p")),
    ],
)
def test_only_what_could_begin_a_secret_is_held_back(secrets, chunk, ready, held):
    assert knowing(*secrets).feed(Held(), chunk) == (ready, held)


@pytest.mark.parametrize(
    ("secret", "spelt"),
    [
        ('é"/', 'é\\"/'),
        ('é"/', 'é\\"\\/'),
        ('é"/', '\\u00e9\\"/'),
        ('é"/', '\\u00e9\\"\\/'),
        ('é"/', '\\\\u00e9\\\\\\"/'),
        ("aéb", "a\\u00e9b"),
        ("a\x01'\"", "a\\x01\\'\""),
        ("it's", "it'\\''s"),
        ("a/ *!(~", "a%2F%20%2A%21%28~"),
        ("a/ *!(~", "a%2F+%2A%21%28~"),
        ("a/ *!(~", "a/%20%2A%21%28~"),
        ("a/ *!(~", "a%2F%20*!(~"),
        ("a/ *!(~", "a%2F+*%21%28%7E"),
        ("first line\n  12345678 \nend", "first line"),
        ("first line\n  12345678 \nend", "12345678"),
    ],
)
def test_a_secret_is_masked_when_escaped_or_shown_by_the_line(secret, spelt):
    assert knowing(secret).text(f"<{spelt}>") == "<***>"


def test_a_short_line_of_a_secret_is_an_ordinary_word():
    assert knowing("first line\n1234567").text("1234567") == "1234567"


def test_texts_and_keys_are_masked_at_any_depth_but_not_our_own_keys():
    value = {"abc": [{"abc": "abc", "xabc": 1}, "-abc", None], "abcd": {"abc": True}}
    assert knowing("abc").value(value, own_keys={"abc"}) == {
        "abc": [{"abc": "***", "x***": 1}, "-***", None],
        "***d": {"abc": True},
    }


@pytest.mark.parametrize(
    ("secrets", "value", "is_found"),
    [
        (["123"], {"a": ["x123"]}, True),
        (["123"], {"123": 1}, True),
        (["123"], {"a": ["12", 123]}, False),
        ([], "123", False),
    ],
)
def test_a_secret_is_found_in_a_value_only_as_text(secrets, value, is_found):
    assert knowing(*secrets).finds_in(value) is is_found


@pytest.mark.parametrize(
    ("arguments", "result", "derived"),
    [
        (["top-secret"], "TOP-SECRET", ["TOP-SECRET"]),
        (["top-secret", "-"], ["top", "secret"], ["top", "secret"]),
        ([{"key": b"top-secret\xff"}], {"key": [b"dG9w", 7]}, ["dG9w"]),
        (["user:top-secret", ":"], ["user", "top-secret"], []),
        (["top-secret"], "Bearer top-secret", []),
        (["top-secret", "top-secret"], "top-secret TOP", ["top-secret TOP"]),
        (["top-secret", "top-secret"], "top-secret top-secret", []),
        (["*** top-secret"], "top-secret ***", []),
        (["top-secret"], "*** TOP", ["*** TOP"]),
        (["public"], "PUBLIC", []),
    ],
)
def test_what_a_function_makes_of_a_secret_is_secret_unless_it_is_masked_already(
    arguments, result, derived
):
    assert made_of_secrets(knowing("top-secret"), arguments, result) == derived


def test_nothing_is_made_of_secrets_while_none_is_known():
    assert made_of_secrets(Redactor(), ["top-secret"], "TOP-SECRET") == []
