"""Numbers that stand for text, in locks and indexes."""

from __future__ import annotations

import hashlib
from functools import lru_cache


@lru_cache(maxsize=256)
def hash_of(*parts: str) -> int:
    encoded = repr(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), signed=True)
