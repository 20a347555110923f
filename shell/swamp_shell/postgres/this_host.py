"""What tells this host from the others."""

from __future__ import annotations

import os
import socket
from functools import cache

_BOOT_ID = "/proc/sys/kernel/random/boot_id"


def host_name() -> str:
    return socket.gethostname()


@cache
def process_space() -> str:
    """Equal only where a process id means the same process. Containers may share a name."""
    if not os.path.exists(_BOOT_ID):
        return host_name()
    with open(_BOOT_ID) as boot_id:
        return f"{boot_id.read().strip()} {os.readlink('/proc/self/ns/pid')}"
