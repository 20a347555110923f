"""How much may run at once, within a process's limits on descriptors and memory."""

from __future__ import annotations

from swamp_core import limits
from swamp_core.values import Value

_OWN_DESCRIPTORS = 32
_DESCRIPTORS_FOR_A_METHOD = 8
_DESCRIPTORS_FOR_A_CHILD = 4
_THREADS_FOR_A_CHILD = 3
_BYTES_FOR_A_THREAD = 72 * limits.MIB  # Its stack, and the allocator's arena.


class Capacity(Value):
    methods: int
    children: int
    """Child runs, at all depths together."""

    def children_at(self, depth: int) -> int:
        """Each depth has a share of its own, so a parent never waits for a place that it holds."""
        return max(1, min(limits.CHILDREN_AT_ONCE, self.children >> (depth + 1)))


def capacity(wanted_methods: int, descriptors: int, address_space: int) -> Capacity:
    """Methods get what they want of up to three quarters, and child runs the rest."""
    descriptors -= _OWN_DESCRIPTORS
    threads = address_space // 2 // _BYTES_FOR_A_THREAD
    fitting = min(descriptors // _DESCRIPTORS_FOR_A_METHOD, threads) * 3 // 4
    methods = max(1, min(wanted_methods, fitting))
    children = min(
        (descriptors - methods * _DESCRIPTORS_FOR_A_METHOD) // _DESCRIPTORS_FOR_A_CHILD,
        (threads - methods) // _THREADS_FOR_A_CHILD,
    )
    return Capacity(methods, max(0, children))
