"""The task queue, Procrastinate. No other module knows it.

A ticket holds only the id of a delivery, so one that is lost or repeated does no harm. An owner
calls its versioned SQL functions, since to import it would take as long as all else that it loads.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from psycopg import AsyncConnection

from swamp_shell.datastore import Datastore
from swamp_shell.postgres.connecting import Connection, connection_settings
from swamp_shell.postgres.session import Session

if TYPE_CHECKING:
    from psycopg_pool import AsyncConnectionPool

_TASK = "deliver"
_POST = """
SELECT procrastinate_defer_jobs_v1(array_agg(
    (queue, %s, 0, NULL, NULL, jsonb_build_object('delivery', id), NULL)
    ::procrastinate_job_to_defer_v1
)) FROM unnest(%s::text[], %s::text[]) AS ticket (id, queue) WHERE without_sync()
"""
_POLL_SECONDS = 0.1
_FETCH_SECONDS = 1  # Should its listener fail, it still finds tickets this soon.
_STALLED_SECONDS = 7 * 86_400  # Any sooner, and a worker that thaws could find itself removed.

for _library in ("procrastinate", "psycopg"):  # We say what went wrong ourselves.
    logging.getLogger(_library).addHandler(logging.NullHandler())


def create_tables(connection: Connection) -> None:
    from procrastinate.schema import SchemaManager

    connection.execute(SchemaManager.get_schema(), prepare=False)


class Tickets:
    """An owner's. Those that are ready together are posted together, which wakes workers once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._unposted: dict[str, str] = {}
        self._posted: dict[str, int] = {}

    def post(self, queue: str, delivery: str) -> int:
        self._unposted[delivery] = queue
        with self._session.connection():
            if delivery not in self._posted:
                ready = self._unposted.copy()
                ((tickets,),) = self._session.run(_POST, [_TASK, [*ready], [*ready.values()]])
                for each, ticket in zip(ready, tickets, strict=True):
                    self._posted[each] = ticket
                    del self._unposted[each]
            return self._posted.pop(delivery)

    def is_waiting(self, ticket: int) -> bool:
        query = "SELECT true FROM procrastinate_jobs WHERE id = %s AND status = 'todo'"
        return bool(self._session.run(query, [ticket]))

    def cancel(self, ticket: int) -> None:
        self._session.run("SELECT procrastinate_cancel_job_v1(%s, false, true)", [ticket])


def load() -> None:
    """Before a worker says that it is connected, so that it is ready then."""
    import_module("procrastinate")


def take_tickets(
    datastore: Datastore,
    queues: Sequence[str],
    slots: int,
    on_ticket: Callable[[str], None],
    should_stop: Callable[[], bool],
) -> None:
    """Calls `on_ticket` in up to `slots` threads. Returns when it stops or fails, and they end."""
    import procrastinate
    from procrastinate.exceptions import ProcrastinateException
    from procrastinate.jobs import Status

    connector = procrastinate.PsycopgConnector(
        pool_factory=_one_connection, kwargs=connection_settings(datastore)
    )
    app, threads = procrastinate.App(connector=connector), ThreadPoolExecutor(slots)

    @app.task(name=_TASK, retry=False)
    async def deliver(delivery: str) -> None:
        await asyncio.get_running_loop().run_in_executor(threads, on_ticket, delivery)

    async def work() -> None:
        async with app.open_async():
            for left in await app.job_manager.get_stalled_jobs(
                seconds_since_heartbeat=_STALLED_SECONDS
            ):
                await app.job_manager.finish_job(left, Status.FAILED, delete_job=True)
            worker = asyncio.create_task(
                app.run_worker_async(
                    queues=queues,
                    concurrency=slots,
                    delete_jobs="always",
                    install_signal_handlers=False,
                    fetch_job_polling_interval=_FETCH_SECONDS,
                    stalled_worker_timeout=_STALLED_SECONDS,
                )
            )
            while not (worker.done() or should_stop()):
                await asyncio.sleep(_POLL_SECONDS)
            worker.cancel()
            await worker

    with threads, suppress(asyncio.CancelledError, ProcrastinateException):
        asyncio.run(work())


def _one_connection(*, check: object, **settings: Any) -> AsyncConnectionPool:
    """With no check, transaction or wait for the disk: if it fails, the worker starts afresh."""
    from psycopg_pool import AsyncConnectionPool

    async def configure(connection: AsyncConnection) -> None:
        await connection.set_autocommit(True)
        await connection.execute(
            "SET synchronous_commit = off; SET plan_cache_mode = force_generic_plan"
        )

    return AsyncConnectionPool(min_size=1, configure=configure, **settings)
