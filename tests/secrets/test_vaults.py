"""The vault commands, and the format of `local_encryption`."""

import base64
import json
import os
import pty
import subprocess

import pytest
import yaml
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.pbkdf2 import PBKDF2HMAC

from builders import expr, job, shell
from outcomes import errors, run, words

FOLDER = ".swamp/secrets/local_encryption/safe"


def vault(project, *words, **options):
    return project.sh(["swamp", "vault", *words], **options)


def cipher(password, salt):
    return AESGCM(PBKDF2HMAC(hashes.SHA256(), 32, salt, 100_000).derive(password))


def opened(path, password):
    sealed = json.loads(path.read_text())
    iv, data, salt = (base64.b64decode(sealed[key]) for key in ("iv", "data", "salt"))
    return cipher(password, salt).decrypt(iv, data, None).decode()


def test_a_secret_is_stored_as_swamp_stores_it(project):
    vault(project, "create", "local_encryption", "safe")
    vault(project, "put", "safe", "key", "sécret")
    (definition,) = project.root.glob("vaults/local_encryption/*.yaml")
    assert yaml.safe_load(definition.read_text())["config"] == {"auto_generate": True}
    key, secret = project.root / FOLDER / ".key", project.root / FOLDER / "key.enc"
    assert (opened(secret, key.read_bytes()), len(key.read_bytes())) == ("sécret", 72)
    assert secret.read_text() == json.dumps(json.loads(secret.read_text()), indent=2)
    assert list(json.loads(secret.read_text())) == ["iv", "data", "salt", "version"]
    assert [p.stat().st_mode & 0o777 for p in (key, secret, key.parent)] == [0o600, 0o600, 0o700]


@pytest.mark.parametrize(
    ("config", "content", "password"),
    [
        ({"auto_generate": True, "key_file": "my.key", "base_dir": "/no/such"}, "pw\n", b"pw\n"),
        ({"ssh_key_path": "my.key"}, "-----BEGIN-----\nYWJj\nZGVm\n-----END-----\n", b"abcdef"),
    ],
)
def test_the_password_may_come_from_a_file(project, config, content, password):
    project.write("my.key", content)
    vault(project, "create", "local_encryption", "safe", "--config", json.dumps(config))
    vault(project, "put", "safe", "key=a=b")
    assert opened(project.root / FOLDER / "key.enc", password) == "a=b"


@pytest.mark.parametrize("piped", ["a\nb\n\n", "a\nb\n\r\n"])
def test_a_piped_value_loses_one_newline(project, piped):
    project.keep_secrets()
    vault(project, "put", "safe", "key", stdin=piped)
    assert project.ask("vault", "read-secret", "safe", "key")["value"] == "a\nb\n"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_nothing_is_overwritten_without_yes(project, flags):
    project.keep_secrets(key="first")
    assert "--yes" in vault(project, "put", "safe", "key", "second", *flags, status=1).stderr
    assert vault(project, "read-secret", "safe", "key").stdout == "first\n"
    assert project.ask("vault", "put", "safe", "key", "second", "--yes")["overwritten"]
    assert vault(project, "list-keys", "safe").stdout == "key\n"


def test_a_terminal_is_asked_for_the_value_and_does_not_echo_it(project):
    project.keep_secrets()
    ours, theirs = pty.openpty()
    command = ["swamp", "vault", "put", "safe", "key"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, start_new_session=True, **streams
    ):
        shown = b""
        while b"The value of key" not in shown:
            shown += os.read(ours, 1000)
        os.write(ours, b"typed-in\n")
        while b"Stored" not in shown:
            shown += os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    assert b"typed-in" not in shown
    assert vault(project, "read-secret", "safe", "key").stdout == "typed-in\n"


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("create local_encryption safe", "exists already"),
        ("create local_encryption ../Up", "lower case"),
        ("create aws-sm cloud", "aws-sm, which is not built"),
        ("put safe ../key value", 'no "/"'),
        ("put sfae key value", 'did you mean "safe"'),
        ("put safe empty", "Give a value"),
        ("read-secret safe api-kye", 'did you mean "api-key"'),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(project, command, complaint):
    project.keep_secrets(**{"api-key": "x"})
    with project.untouched():
        assert complaint in vault(project, *command.split(), status=1).stderr


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("key.enc", None, 'no secret "key"'),
        (".key", None, "key of the vault"),
        (".key", "x", "another key"),
    ],
)
def test_a_secret_that_cannot_be_had_fails_the_step_even_as_an_unread_global(
    project, file, content, complaint
):
    project.keep_secrets(key="value")
    path = project.root / FOLDER / file
    path.write_text(content) if content else path.unlink()
    step = shell("a", "true")
    step["task"]["globalArgs"] = {"unread": expr("vault.get(safe, key) != '' || true")}
    project.define(job("main", step))
    run(project)
    assert complaint in errors(project)["a"]


def test_a_vault_of_a_type_that_is_not_built_refuses_the_run(project):
    project.write("vaults/aws-sm/1.yaml", "{name: cloud, type: aws-sm}")
    project.define(job("main", shell("a", "echo ${{ vault.get(cloud, key) }}")))
    assert "aws-sm, which is not built" in words(project.library.run("flow").failure())
