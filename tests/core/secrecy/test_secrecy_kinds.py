"""Which values are secret, and what each kind is kept from."""

import pytest

from swamp_core.secrecy.kinds import KnownSecrets, Secret, likely_secrets, redactor_for, texts_in

KNOWN = (
    KnownSecrets()
    .with_secret("resume input", "typed")
    .with_secret("likely", "from-the-environment")
    .with_secret("declared", "vaulted")
)


@pytest.mark.parametrize(
    ("sink", "shown"),
    [
        ("data", "*** from-the-environment typed"),
        ("output", "*** *** typed"),
        ("message", "*** *** ***"),
    ],
)
def test_each_kind_is_kept_from_its_own_sinks(sink, shown):
    assert KNOWN.redactor(sink).text("vaulted from-the-environment typed") == shown
    assert KnownSecrets().redactor(sink).text("vaulted") == "vaulted"


def test_a_secret_that_is_met_again_changes_nothing():
    assert KNOWN.with_secret("declared", "vaulted").with_secret("likely", "vaulted") == KNOWN


def test_a_secret_is_of_the_strictest_kind_that_it_was_met_as():
    assert KNOWN.with_secret("declared", "typed").by_kind() == [
        Secret("likely", "from-the-environment"),
        Secret("declared", "typed"),
        Secret("declared", "vaulted"),
    ]


def test_another_host_is_sent_the_declared_secrets_and_those_in_its_message():
    assert KNOWN.to_send_with(b'{"run": "echo typed"}') == [
        Secret("resume input", "typed"),
        Secret("declared", "vaulted"),
    ]


@pytest.mark.parametrize(
    ("kind", "value", "texts"),
    [
        ("declared", ["ab", "abc", " ab ", " abc "], ["abc", " abc "]),
        ("resume input", ["abc", "abcd"], ["abcd"]),
        ("likely", ["1234567", "12345678"], ["12345678"]),
        ("declared", {"name": [{"pin": 1234.0}, True, None], "other": "text"}, ["1234", "text"]),
    ],
)
def test_only_the_parts_that_are_long_enough_are_masked(kind, value, texts):
    assert list(texts_in(value, kind)) == texts


@pytest.mark.parametrize(
    ("environment", "secrets"),
    [
        ({"GH_TOKEN": "a", "db_password": "b", "AWS_ACCESS_KEY": 3}, ["a", "b", 3]),
        ({"TOKEN_FILE": "a", "KEY": "b", "PORT": 80}, []),
        ({"URL": "https://me@host:80/a", "NOTE": "?password=a"}, []),
        ({"A_SECRET": "a", "DB": "pg://me:p%40ss@host/db"}, ["a", "p%40ss", "p@ss"]),
        ({"DB": "pg://host/db?user=me&password=p%20w&ssl=1"}, ["p%20w", "p w"]),
    ],
)
def test_a_variable_is_likely_secret_by_its_name_or_the_password_in_its_url(environment, secrets):
    assert likely_secrets(environment) == secrets


def test_stored_data_is_shown_without_the_likely_secrets():
    redactor = redactor_for({"A_TOKEN": "12345678", "B_TOKEN": "short", "HOME": "/home/someone"})
    assert redactor.text("12345678 short /home/someone") == "*** short /home/someone"
