"""mutmut's mutants, each as the whole text of one file, so that a subprocess can import it."""

import hashlib
import re
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

import libcst
from libcst.matchers import MatchIfTrue, findall
from mutmut.mutation.file_mutation import Mutation, create_mutations

from mutation.probes import CORE


@dataclass
class Mutant:
    file: str
    """From the core's own folder."""
    original: str
    module: libcst.Module
    mutation: Mutation
    key: str
    """Stays the same for as long as its function does."""

    @property
    def line(self):
        return self.mutation.source_span.start_line

    @property
    def function(self):
        return self.mutation.contained_by_top_level_function.name.value

    @property
    def where(self):
        return f"{self.file}:{self.function}"

    @property
    def is_in_a_signature(self):
        parameters = self.mutation.contained_by_top_level_function.params
        return bool(findall(parameters, MatchIfTrue(lambda n: n is self.mutation.original_node)))

    @cached_property
    def source(self):
        """Only its own function or class is written anew, since libcst is slow."""
        change, function = self.mutation, self.mutation.contained_by_top_level_function
        (was,) = (
            node
            for node in self.module.body
            if node is function
            or (isinstance(node, libcst.ClassDef) and function in node.body.body)
        )
        now = was.deep_replace(change.original_node, change.mutated_node)
        return self.original.replace(*map(self.module.code_for_node, (was, now)))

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


def mutants_of(checkout, patterns, only):
    """Those that `mutmut run` would try, which are the ones inside a function."""
    core, found = checkout / CORE, []
    for path in sorted({path for pattern in patterns for path in core.glob(pattern)}):
        file, text = str(path.relative_to(core)), path.read_text()
        if not any(re.search(only, f"{file}:{name}") for name in re.findall(r"def (\w+)", text)):
            continue
        with chdir(checkout):  # mutmut reads its settings from here.
            module, mutations, _, _ = create_mutations(str(path), text)
        for function, of_it in groupby(mutations, lambda m: m.contained_by_top_level_function):
            if isinstance(function, libcst.FunctionDef):
                digest = hashlib.sha256(module.code_for_node(function).encode()).hexdigest()[:12]
                found += (
                    Mutant(file, text, module, mutation, f"{file}:{digest}:{number}")
                    for number, mutation in enumerate(of_it)
                )
    return [mutant for mutant in found if re.search(only, mutant.where)]
