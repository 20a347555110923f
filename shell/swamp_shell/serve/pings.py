"""Keeping a quiet connection open: proxies drop one after 60 s."""

from __future__ import annotations

import asyncio
from contextlib import suppress

import aiohttp
from aiohttp import web

PING_SECONDS = 20


async def keep_pinging(socket: aiohttp.ClientWebSocketResponse | web.WebSocketResponse) -> None:
    """aiohttp's heartbeat is put off by traffic from the other end, which a proxy may not count."""
    with suppress(aiohttp.ClientError, OSError):
        while not socket.closed:
            await asyncio.sleep(PING_SECONDS)
            await socket.ping()
