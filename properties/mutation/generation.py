"""mutmut's mutants, each as the whole text of one file, so that a subprocess can import it."""

from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import libcst
from mutmut.mutation.file_mutation import Mutation, create_mutations

from mutation.probes import CORE


@dataclass
class Mutant:
    file: str
    """From the core's own folder."""
    original: str
    module: libcst.Module
    mutation: Mutation

    @property
    def line(self):
        return self.mutation.source_span.start_line

    @property
    def where(self):
        return f"{self.file}:{self.mutation.contained_by_top_level_function.name.value}"

    @cached_property
    def source(self):
        change = self.mutation
        return self.module.deep_replace(change.original_node, change.mutated_node).code

    @cached_property
    def name(self):
        """Its function, and the lines that differ, before and after. Moving them changes none."""
        was, now = self.original.splitlines(), self.source.splitlines()
        start = _lines_in_common(was, now)
        end = _lines_in_common(was[start:][::-1], now[start:][::-1])
        changed = (" ".join(lines[start : len(lines) - end]) for lines in (was, now))
        return (self.where, *(" ".join(text.split()) for text in changed))


def _lines_in_common(one, other):
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def mutants_of(checkout, patterns):
    """Those that `mutmut run` would try, which are the ones inside a function."""
    core, found = checkout / CORE, []
    for path in sorted({path for pattern in patterns for path in core.glob(pattern)}):
        text = path.read_text()
        with chdir(checkout):  # mutmut reads its settings from here.
            module, mutations, _, _ = create_mutations(str(path), text)
        found += (
            Mutant(str(path.relative_to(core)), text, module, mutation)
            for mutation in mutations
            if isinstance(mutation.contained_by_top_level_function, libcst.FunctionDef)
        )
    return found
