"""Pages as HTML. Whatever a template prints is escaped, and its control characters spelled out."""

from __future__ import annotations

import os
from functools import cache

import jinja2
from markupsafe import Markup

from swamp_core.instants import duration
from swamp_core.retry.preview import MARKED_DONE_IN_WORDS, REASONS_IN_WORDS
from swamp_core.run.changes import decision_in_words
from swamp_core.secrecy.kinds import redactor_for
from swamp_core.values import as_text
from swamp_shell.serve.dashboard import addresses, drawing, nodes
from swamp_shell.text import printable


def html_of(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def _harmless(value: object) -> object:
    is_plain_text = isinstance(value, str) and not isinstance(value, Markup)
    return (
        printable(str(value), keeps_lines=True) if is_plain_text else "" if value is None else value
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=True,
        finalize=_harmless,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(duration=duration, text=as_text, number="{:,}".format)
    environment.globals.update(
        address=addresses.address,
        run_address=addresses.run_address,
        drawing=drawing,
        look_of=nodes.look_of,
        status_in_words=nodes.status_in_words,
        decision_in_words=decision_in_words,
        reasons=REASONS_IN_WORDS,
        marked_done_in_words=MARKED_DONE_IN_WORDS,
        masked=redactor_for(os.environ).value,
    )
    return environment
