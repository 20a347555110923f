"""Marks each statement of the core that a test reaches.

The marks are bytes of a shared file. So they come from subprocesses too, even those that a test
kills, and they cost far less than tracing.
"""

import ast
from functools import cache

CORE = "core/swamp_core"
_MARKS_MODULE = """
import mmap
with open({path!r}, "r+b") as file:
    MARKS = mmap.mmap(file.fileno(), 0)
"""


def _functions(tree):
    for node in tree.body:
        for member in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(member, ast.FunctionDef):
                yield member


def _statements(tree):
    """Each with a name that an edit to another function leaves alone."""
    for function in _functions(tree):
        for node in ast.walk(function):
            if isinstance(node, ast.stmt) and node is not function and not _is_docstring(node):
                yield node, f"{function.name}+{node.lineno - function.lineno}"


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _spans(source):
    return sorted((n.lineno, n.end_lineno, name) for n, name in _statements(ast.parse(source)))


def statement_at(file, source, line):
    """The innermost one. For a line of a signature, the first of that function."""
    around = [name for first, last, name in _spans(source) if first <= line <= last]
    after = [name for first, _, name in _spans(source) if first > line]
    return f"{file}:{around[-1] if around else after[0]}"


def function_of(statement):
    return statement.rpartition("+")[0]


class _Prober(ast.NodeTransformer):
    def __init__(self, numbers):
        self.numbers = numbers

    def visit(self, node):
        self.generic_visit(node)
        if node not in self.numbers:
            return node
        return [*ast.parse(f"MARKS[{self.numbers[node]}] = 1").body, node]


def insert_probes(checkout, marks):
    """Rewrites the core. Gives the names of its statements, in the order of their marks."""
    core, names = checkout / CORE, []
    for path in sorted(core.rglob("*.py")):
        tree, numbers = ast.parse(path.read_text()), {}
        for node, name in _statements(tree):
            numbers[node] = len(names)
            names.append(f"{path.relative_to(core)}:{name}")
        if numbers:
            body = _Prober(numbers).visit(tree).body
            last_of_header = max(i for i, node in enumerate(body) if i == 0 or _is_future(node))
            body[last_of_header + 1 : last_of_header + 1] = ast.parse(
                "from swamp_core._marks import MARKS"
            ).body
            path.write_text(ast.unparse(tree))
    marks.write_bytes(bytes(len(names)))
    (core / "_marks.py").write_text(_MARKS_MODULE.format(path=str(marks)))
    return names


def _is_future(node):
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def take_marks(marks):
    """The numbers of those that are set, which are then cleared."""
    with open(marks, "r+b") as file:
        found = file.read()
        file.seek(0)
        file.write(bytes(len(found)))
    return [number for number, mark in enumerate(found) if mark]
