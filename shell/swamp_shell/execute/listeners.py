from __future__ import annotations

import threading

from swamp_shell.events import Event, Listener


class SerialListener:
    """Calls a listener from one thread at a time. One that raises cannot upset the run."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._lock = threading.Lock()
        self.error: Exception | None = None

    def __call__(self, event: Event) -> None:
        with self._lock:
            try:
                if self.error is None:
                    self._listener(event)
            except Exception as error:
                self.error = error
