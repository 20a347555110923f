"""The one redactor: it turns known secrets into `***` in text, in values and in streams.

It is given only what came from outside, such as output or a method's message, and never a whole
sentence of ours: a secret that happens to be a common word must not garble that.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from urllib.parse import quote

from swamp_core.values import Value

MASK = "***"
_LINE_BREAKS = b"\r\n"
# Anything shorter would be found across the lines of ordinary text.
_SHORTEST_ACROSS_LINES = 8


class Held(Value):
    """The end of a stream, which may yet turn out to begin a secret."""

    content: bytes = b""
    masked: int = 0
    """How many of its first bytes belong to a mask that is already out."""


class Redactor(Value):
    short: tuple[bytes, ...] = ()
    long: tuple[bytes, ...] = ()
    """Without line breaks, and found wherever the text breaks them."""

    def __bool__(self) -> bool:
        return bool(self.short or self.long)

    def knowing(self, secret: str) -> Redactor:
        spellings = sorted({_encoded(each) for each in _spellings(secret)})
        joined = {each: each.translate(None, _LINE_BREAKS) for each in spellings}
        short = (each for each in spellings if len(joined[each]) < _SHORTEST_ACROSS_LINES)
        long = (each for each in joined.values() if len(each) >= _SHORTEST_ACROSS_LINES)
        return Redactor((*self.short, *short), (*self.long, *dict.fromkeys(long)))

    def text(self, text: str) -> str:
        if not (self and self._is_anywhere_in(content := _encoded(text))):
            return text
        return self.feed(Held(), content, is_last=True)[0].decode(errors="surrogatepass")

    def value(self, value: object, own_keys: Collection[str] = ()) -> object:
        """Masks the strings in it, and any key but `own_keys`."""
        if not self or isinstance(value, str):
            return self.text(value) if isinstance(value, str) else value
        if isinstance(value, dict):
            return {
                key if key in own_keys else self.text(key): self.value(item, own_keys)
                for key, item in value.items()
            }
        return [self.value(item, own_keys) for item in value] if isinstance(value, list) else value

    def finds_in(self, value: object) -> bool:
        return bool(self) and self.value(value) != value

    def is_in(self, chunks: Iterable[bytes]) -> bool:
        rest = b""
        for chunk in chunks:
            spans, unfinished = self._search(content := rest + chunk)
            if spans:
                return True
            rest = content[unfinished:]
        return False

    def feed(self, held: Held, chunk: bytes, *, is_last: bool = False) -> tuple[bytes, Held]:
        """What can be let out of a stream now. The whole is the same however it is chunked."""
        if not self:
            return held.content + chunk, Held()
        content = held.content + chunk
        spans, unfinished = self._search(content)
        cut = len(content) if is_last else unfinished
        pieces, position = [], held.masked
        for start, end in sorted(spans):
            if position <= start < cut:
                pieces += [content[position:start], MASK.encode()]
            if start < cut:
                position = max(position, end)
        return b"".join([*pieces, content[position:cut]]), Held(
            content[cut:], max(0, position - cut)
        )

    def stream(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        held = Held()
        for chunk in chunks:
            ready, held = self.feed(held, chunk)
            yield ready
        yield self.feed(held, b"", is_last=True)[0]

    def _is_anywhere_in(self, content: bytes) -> bool:
        """Far quicker than to find out where."""
        joined = content.translate(None, _LINE_BREAKS)
        return any(map(joined.__contains__, self.long)) or any(
            map(content.__contains__, self.short)
        )

    def _search(self, content: bytes) -> tuple[list[tuple[int, int]], int]:
        """Where the secrets are, and where the earliest one that is cut short may begin."""
        spans, unfinished = _find(content, self.short)
        if self.long:
            joined = content.translate(None, _LINE_BREAKS)
            found, cut = _find(joined, self.long)
            if found or cut < len(joined):
                offsets = _Offsets(content)
                spans += [(offsets.of(start), offsets.of(end - 1) + 1) for start, end in found]
                unfinished = min(unfinished, offsets.of(cut)) if cut < len(joined) else unfinished
        return spans, unfinished


class _Offsets:
    """From a position in the content without its line breaks, to the position in all of it."""

    def __init__(self, content: bytes) -> None:
        self._line_ends = list(accumulate(map(len, content.replace(b"\r", b"\n").split(b"\n"))))

    def of(self, position: int) -> int:
        return position + bisect_right(self._line_ends, position)


def _find(content: bytes, secrets: tuple[bytes, ...]) -> tuple[list[tuple[int, int]], int]:
    spans, unfinished = [], len(content)
    for secret in secrets:
        at = -1
        while (at := content.find(secret, at + 1)) >= 0:
            spans.append((at, at + len(secret)))
        at = max(-1, len(content) - len(secret))
        while 0 <= (at := content.find(secret[0], at + 1)) < unfinished:
            if secret.startswith(content[at:]):
                unfinished = at
    return spans, unfinished


def _spellings(secret: str) -> Iterator[str]:
    yield secret
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return
    import json  # Most secrets need no escaping, and most commands have none.

    for is_ascii in (False, True):
        escaped = json.dumps(secret, ensure_ascii=is_ascii)[1:-1]
        yield from (escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
    yield repr(secret)[1:-1]
    yield secret.replace("'", "'\\''")  # As `set -x` shows it.
    for safe in ("", "/", "!*'()", "*"):  # As Python and JavaScript escape for a URL or a form.
        escaped = quote(_encoded(secret), safe=safe)
        yield from (escaped, escaped.replace("%20", "+"))
        yield escaped.replace("%20", "+").replace("~", "%7E")
    lines = (line.strip() for line in secret.splitlines())
    yield from (line for line in lines if len(line) >= _SHORTEST_ACROSS_LINES)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
