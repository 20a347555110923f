"""The limits that the manual states."""

from __future__ import annotations

MIB = 1024 * 1024

DOCUMENT_BYTES = 16 * MIB
DOCUMENT_DEPTH = 100
DOCUMENT_NODES = 1_000_000
STEPS_PER_RUN = 100_000
WORKFLOW_NESTING = 10
RETRY_DELAY_DAYS = 365

# Linux refuses an argument or environment entry of 128 KiB; this leaves room for its name.
SHELL_TEXT_BYTES = 128 * 1024 - 128
STREAM_IN_RESULT_BYTES = 16 * MIB
FILE_IN_EXPRESSION_BYTES = 16 * MIB
LOG_READ_BYTES = 64 * MIB
SHOWN_LINES = 100_000
SHOWN_CHARACTERS = 16 * MIB

DEFAULT_METHOD_CALLS = 64
DEFAULT_TYPESCRIPT_HOSTS = 16
MODULE_LOAD_SECONDS = 120
CHILDREN_AT_ONCE = 128  # At each depth, in one process.
OPEN_REQUESTS = 100

STOP_PATIENCE_SECONDS = 7  # For a method that ignores a stop, before it is left behind.
DEFAULT_LEASE_SECONDS = 30
DEFAULT_QUEUE_SECONDS = 600
SHORTEST_WORKER_KEY = 32
WORKER_LABELS = 8  # A worker listens on a queue for each subset of them.

LISTED_IN_A_MESSAGE = 20
ITERATIONS_LISTED_IN_A_PLAN = 8

LARGE_TEXT_BYTES = 4096  # What is made of anything larger is remembered for the next steps.
EXPRESSION_DEPTH = 100
EXPRESSION_LOOPS = 10_000_000
MATCH_SECONDS = 8
