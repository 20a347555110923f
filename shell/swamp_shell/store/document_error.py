from __future__ import annotations


class DocumentError(Exception):
    """Says what is wrong with the content, without naming the file."""
