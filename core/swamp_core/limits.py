"""The limits that the manual states."""

MIB = 1024 * 1024

DOCUMENT_BYTES = 16 * MIB
DOCUMENT_DEPTH = 100
DOCUMENT_NODES = 1_000_000
STEPS_PER_RUN = 100_000
WORKFLOW_NESTING = 10

# Linux refuses an argument or environment entry of 128 KiB; this leaves room for its name.
SHELL_TEXT_BYTES = 128 * 1024 - 128
STREAM_IN_RESULT_BYTES = 16 * MIB
FILE_IN_EXPRESSION_BYTES = 16 * MIB
LOG_READ_BYTES = 64 * MIB
SHOWN_LINES = 100_000
SHOWN_CHARACTERS = 16 * MIB

DEFAULT_METHOD_CALLS = 64
# Each child holds threads and files. The cap is per parent, so nesting cannot deadlock.
CHILDREN_AT_ONCE = 64
OPEN_REQUESTS = 100

LISTED_IN_A_MESSAGE = 20
