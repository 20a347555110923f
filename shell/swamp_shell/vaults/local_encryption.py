"""The vault type `local_encryption`: a file for each secret, in swamp's format."""

from __future__ import annotations

import base64
import hashlib
import os
import uuid
from functools import lru_cache

import msgspec

from swamp_core.values import Document, Value
from swamp_shell.store import files
from swamp_shell.store.layout import Layout

TYPE = "local_encryption"
SETTINGS = ("auto_generate", "base_dir", "key_file", "ssh_key_path")
_ITERATIONS = 100_000
_FOLDER_MODE = 0o700
_LONGEST_KEY_BYTES = 250


class VaultError(Exception):
    """Says what is wrong, and never quotes a secret."""


class _Sealed(Value):
    iv: bytes
    data: bytes
    salt: bytes
    version: int


class LocalEncryption:
    """Every method raises VaultError. Writing may raise OSError too."""

    type = TYPE

    def __init__(self, name: str, config: Document, layout: Layout) -> None:
        self.name = name
        self._config = config
        # A committed vault names its author's machine, so a folder that is not here means ours.
        base = layout.path(os.path.expanduser(str(config.get("base_dir") or ".")))
        self._base = Layout(os.path.normpath(base)) if os.path.isdir(base) else layout
        self._folder = self._base.path(f".swamp/secrets/{TYPE}/{name}")
        self._opened = lru_cache(maxsize=None)(_opened)

    def keys(self) -> list[str]:
        names = files.names_in(self._folder)
        return [name.removesuffix(".enc") for name in names if name.endswith(".enc")]

    def has(self, key: str) -> bool:
        return os.path.exists(self._path(key))

    def read(self, key: str) -> str | None:
        """The file is read every time, so a rotated secret is used at once."""
        try:
            sealed = files.read_bytes(self._path(key))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise VaultError(
                f"{self._about(key)} cannot be read: {files.describe(error)}"
            ) from None
        if (value := self._opened(sealed, self._password())) is None:
            raise VaultError(f"{self._about(key)} is damaged, or was encrypted with another key")
        return value

    def write(self, key: str, value: str, *, overwrites: bool = True) -> bool:
        """False, with nothing changed, if the key is taken and may not be overwritten."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        path, iv, salt = self._path(key), os.urandom(12), os.urandom(16)
        files.ensure_folder(self._base.path(".swamp"))
        files.ensure_folder(self._base.path(".swamp/secrets"), _FOLDER_MODE)
        if not os.path.exists(ignored := self._base.path(".swamp/secrets/.gitignore")):
            files.create(ignored, b"*\n")
        files.ensure_folder(self._folder, _FOLDER_MODE)
        data = AESGCM(_derived(self._password(may_create=True), salt)).encrypt(
            iv, value.encode(), None
        )
        content = msgspec.json.format(msgspec.json.encode(_Sealed(iv, data, salt, 2)), indent=2)
        if not overwrites:
            return files.create(path, content, durably=True, mode=files.OWNER_ONLY)
        files.replace(path, content, durably=True, mode=files.OWNER_ONLY)
        return True

    def _password(self, *, may_create: bool = False) -> bytes:
        ssh_key = self._config.get("ssh_key_path")
        is_generated = self._config.get("auto_generate") is True
        if ssh_key and (not is_generated or os.path.exists(self._resolved(ssh_key))):
            return self._ssh_key(self._resolved(ssh_key))
        if not is_generated:
            return self._ssh_key(self._resolved("~/.ssh/id_rsa"))
        path = self._resolved(self._config.get("key_file") or f"{self._folder}/.key")
        # With secrets there already, the key is lost, and a second one would only hide that.
        if may_create and not self.keys() and not os.path.exists(path):
            files.ensure_folder(os.path.dirname(path), _FOLDER_MODE)
            fresh = f"{uuid.uuid4()}{uuid.uuid4()}".encode()
            files.create(path, fresh, durably=True, mode=files.OWNER_ONLY)
        return self._key_file(path)

    def _ssh_key(self, path: str) -> bytes:
        lines = (
            line for line in self._key_file(path).splitlines() if not line.startswith(b"-----")
        )
        try:
            body = base64.b64decode(b"".join(lines))
        except ValueError:
            body = b""
        if not body:
            raise VaultError(f'{path}, the key of the vault "{self.name}", is no SSH key')
        return body

    def _key_file(self, path: str) -> bytes:
        try:
            content = files.read_bytes(path)
        except OSError as error:
            reason = f'The key of the vault "{self.name}" cannot be read: {files.describe(error)}'
            raise VaultError(reason) from None
        if not content.strip():
            raise VaultError(f'{path}, the key of the vault "{self.name}", is empty')
        return content

    def _resolved(self, setting: object) -> str:
        return self._base.path(os.path.expanduser(str(setting)))

    def _path(self, key: str) -> str:
        is_unsafe = any(part in key for part in ("/", "\\", "..", "\0"))
        if not key or is_unsafe or len(key.encode()) > _LONGEST_KEY_BYTES:
            rule = f'has 1 to {_LONGEST_KEY_BYTES} bytes, and no "/", "\\", ".." or NUL'
            raise VaultError(f"The key of a secret {rule}")
        return f"{self._folder}/{key}.enc"

    def _about(self, key: str) -> str:
        return f'The secret "{key}" of the vault "{self.name}"'


def _derived(password: bytes, salt: bytes) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", password, salt, _ITERATIONS, 32)


def _opened(content: bytes, password: bytes) -> str | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        sealed = msgspec.json.decode(content, type=_Sealed)
        return (
            AESGCM(_derived(password, sealed.salt)).decrypt(sealed.iv, sealed.data, None).decode()
        )
    except (InvalidTag, ValueError, msgspec.DecodeError):
        return None
