"""Open pages ask for news every second. Runs execute in this process, so that must stay cheap."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

_SHORTEST_SECONDS = 0.5
_FORGOTTEN_SECONDS = 10
_REST_FOR_EACH_SECOND_OF_DRAWING = 40


@dataclass
class _Drawn:
    html: asyncio.Future[tuple[str, float]]
    """With the processor time that it took."""
    began: float
    wanted_at: float


class Refresher:
    """Shares each drawing among all who have the page open, and rations the drawing."""

    def __init__(self) -> None:
        self._pages: dict[Hashable, _Drawn] = {}

    async def newer_than(
        self, since: float, page: Hashable, draw: Callable[[], Awaitable[tuple[str, float]]]
    ) -> str | None:
        """None if there is no drawing yet that began after that."""
        moment = time.time()
        self._pages = {
            key: each
            for key, each in self._pages.items()
            if each.wanted_at > moment - _FORGOTTEN_SECONDS
        }
        drawn = self._pages.get(page)
        if drawn is None or self._is_due(drawn, moment):
            drawn = self._pages[page] = _Drawn(asyncio.ensure_future(draw()), moment, moment)
        drawn.wanted_at = moment
        return (await asyncio.shield(drawn.html))[0] if drawn.began > since else None

    def _is_due(self, drawn: _Drawn, moment: float) -> bool:
        if not drawn.html.done():
            return False
        cost = 0 if drawn.html.exception() else drawn.html.result()[1]
        rest = cost * _REST_FOR_EACH_SECOND_OF_DRAWING * len(self._pages)
        return moment > drawn.began + max(_SHORTEST_SECONDS, rest)
