"""One connection, shared by a request's threads. It is the fence.

Whoever owns something holds an advisory lock on this connection, and sends every write through it.
The server ends a session that is silent for a lease, so once the lock is free, no write can follow.
A session that has held a lock therefore never connects again.
"""

from __future__ import annotations

import os
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TypeAlias

import psycopg
from psycopg.rows import TupleRow

from swamp_shell.datastore import LEASE_VARIABLE, Datastore
from swamp_shell.postgres.connecting import Connection, connect, connection_settings, database_name
from swamp_shell.shortages import start_thread

Parameters: TypeAlias = Sequence[object] | Mapping[str, object]

_PINGS_IN_A_LEASE = 5
_OWN_SHARE_OF_A_LEASE = 0.9  # So that we give up before anyone can take over.
_POLL_MS = 200


class Session:
    """It connects when it is first used. Every method raises OSError."""

    def __init__(self, datastore: Datastore, *, checks_schema: bool = True) -> None:
        self.datastore = datastore
        self._checks_schema = checks_schema
        self._mutex = threading.RLock()
        self._connection: Connection | None = None
        self._socket: socket.socket | None = None
        """A second handle on the connection, once it is a fence."""
        self._cursors: dict[str, tuple[str, psycopg.Cursor[TupleRow]]] = {}
        """A cursor that is given the very same query again keeps its adapters."""
        self._threads: list[threading.Thread] = []
        self._held: set[int] = set()
        self._heard_at = 0.0
        self._loss: OSError | None = None
        self._is_over = threading.Event()

    def run(self, query: str, parameters: Parameters = ()) -> list[TupleRow]:
        """One statement, committed by itself unless it is inside `transaction`."""
        with self.connection() as connection:
            if (entry := self._cursors.get(query)) is None:
                entry = self._cursors[query] = query, connection.cursor(binary=True)
            same_query, cursor = entry
            cursor.execute(same_query, parameters)
            return cursor.fetchall() if cursor.rownumber is not None else []

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with self._mutex:
            if loss := self.loss():
                raise OSError(*loss.args)
            asked_at = time.monotonic()
            try:
                self._connection = self._connection or connect(
                    self.datastore, is_checked=self._checks_schema
                )
                yield self._connection
            except psycopg.Error as error:
                raise self._failure(error) from None
            self._heard_at = max(self._heard_at, asked_at)

    def loss(self) -> OSError | None:
        """Why its locks are gone. One that is cut off hears nothing, and so goes by the clock."""
        limit = self.datastore.lease * _OWN_SHARE_OF_A_LEASE
        if self._socket and not self._loss and time.monotonic() > self._heard_at + limit:
            lease = f"{self.datastore.lease:g} s ({LEASE_VARIABLE})"
            name = database_name(self.datastore)
            self._lose(OSError(f"this process was out of touch with {name} for {lease}"))
        return self._loss

    def try_lock(self, key: int) -> bool:
        """Unlike the server's own, it is not re-entrant."""
        with self._mutex:
            self._become_a_fence()
            if key in self._held or not self.run("SELECT pg_try_advisory_lock(%s)", [key])[0][0]:
                return False
            self._held.add(key)
            return True

    def take_a_new_lock(self) -> int:
        """One that stands for its holder's life."""
        while not self.try_lock(key := int.from_bytes(os.urandom(8), signed=True)):
            pass
        return key

    def unlock(self, key: int) -> None:
        with self._mutex, suppress(OSError):  # Then it is free already.
            self._held.discard(key)
            self.run("SELECT pg_advisory_unlock(%s)", [key])

    def holds(self, key: int | None) -> bool:
        return key in self._held

    def listen(self, on_notice: Callable[[str], None]) -> str:
        """Returns the channel. `on_notice` gets each payload, and must not use the session."""
        with self.connection() as connection:
            self._become_a_fence()
            channel = f"swamp_{connection.info.backend_pid}"
            connection.add_notify_handler(lambda notice: on_notice(notice.payload))
            self.run(f"LISTEN {channel}")
            self._threads.append(start_thread(self._read_notices))
        return channel

    def close(self) -> None:
        self._is_over.set()
        with self._mutex:
            self._loss = self._loss or OSError("the request has ended")
            if self._connection:
                self._connection.close()
        for thread in self._threads:
            thread.join()
        if self._socket:
            self._socket.close()

    def _failure(self, error: psycopg.Error) -> OSError:
        words = error.diag.message_primary or str(error).partition("\n")[0]
        if password := connection_settings(self.datastore).get("password"):
            words = words.replace(password, "***")
        failure = OSError(f"{database_name(self.datastore)} failed: {words}")
        if self._connection and self._connection.closed:
            if self._socket:
                self._lose(failure)
            else:
                self._connection, self._cursors = None, {}
        return self._loss or failure

    def _lose(self, why: OSError) -> None:
        self._loss = self._loss or why
        self._is_over.set()
        assert self._socket, "only a fence can be lost"
        with suppress(OSError):  # It frees a thread that waits for an answer.
            self._socket.shutdown(socket.SHUT_RDWR)

    def _become_a_fence(self) -> None:
        if self._socket:
            return
        self.run(
            "SELECT set_config('idle_session_timeout', %(ms)s, false),"
            " set_config('idle_in_transaction_session_timeout', %(ms)s, false)",
            {"ms": str(round(self.datastore.lease * 1000))},
        )
        assert self._connection, "it has just answered"
        self._socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        self._threads += [start_thread(self._ping), start_thread(self._watch_the_clock)]

    def _ping(self) -> None:
        while not self._is_over.wait(self.datastore.lease / _PINGS_IN_A_LEASE):
            with suppress(OSError):
                self.run("SELECT 1")

    def _watch_the_clock(self) -> None:
        while not self._is_over.wait(_POLL_MS / 1000):
            self.loss()

    def _read_notices(self) -> None:
        """Any statement hands over the notices that have come, so one is sent if none is."""
        assert self._socket, "a listener is a fence"
        readable = select.poll()
        readable.register(self._socket, select.POLLIN)
        while not self._is_over.is_set():
            if readable.poll(_POLL_MS):
                with self._mutex, suppress(OSError):
                    if readable.poll(0):
                        self.run("SELECT 1")
