"""From CEL source to its tree, by recursive descent."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from returns.result import Failure, Result, Success

from swamp_core import limits
from swamp_core.cel import syntax
from swamp_core.cel.syntax import Call, Constant, Member, Name, Node
from swamp_core.cel.tokens import Token, string_value, tokenise
from swamp_core.cel.values import TYPE_NAMES, NoValue, Type, integer, unsigned

T = TypeVar("T")

OUTSIDE_FUNCTIONS = {
    "data.latest": (2, 3),
    "data.version": (3, 4),
    "data.listVersions": (2, 3),
    "data.findBySpec": (2,),
    "data.findByTag": (2,),
    "data.query": (1, 2),
    "file.contents": (2,),
    "vault.get": (2,),
    "model.method": (2, 3),
}
"""Those that reach outside the expression, with the numbers of arguments that each takes."""
MACROS = {
    **dict.fromkeys(("all", "exists", "exists_one", "filter", "optMap", "optFlatMap"), (1,)),
    "map": (1, 2),
    "cel.bind": (2,),
}
"""With the numbers of expressions that may follow the variable."""

_DOTTED = {
    *OUTSIDE_FUNCTIONS,
    *("cel.bind", "strings.quote", "optional.none", "optional.of", "optional.ofNonZeroValue"),
}
_KEYWORDS = {"true": True, "false": False, "null": None}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_BINDING_POWER = {
    **dict.fromkeys(COMPARISONS, 1),
    **dict.fromkeys("+-", 2),
    **dict.fromkeys("*/%", 3),
}
_TOO_DEEP = f"it nests past the limit of {limits.EXPRESSION_DEPTH} levels"
_END = Token("end", "")
_NOTHING = Constant(None)


def parse(source: str) -> Result[Node, str]:
    parser = _Parser(tokenise(source))
    try:
        tree = parser.whole()
    except RecursionError:
        return Failure(_TOO_DEEP)
    if parser.error:
        return Failure(parser.error)
    is_too_deep = sum(1 for _ in syntax.levels(tree)) > limits.EXPRESSION_DEPTH
    return Failure(_TOO_DEEP) if is_too_deep else Success(tree)


class _Parser:
    """One method for each rule of the grammar. After an error, each sees the end of the source."""

    def __init__(self, tokens: list[Token]) -> None:
        self.ahead = [_END, _END, _END, _END, *reversed(tokens)]
        self.variables: list[str] = []
        self.error: str | None = None

    def whole(self) -> Node:
        tree = self.expression()
        self.expect("")
        return tree

    def expression(self) -> Node:
        condition = self.logic("||")
        if not self.accept("?"):
            return condition
        then = self.logic("||")
        self.expect(":")
        return syntax.Choice(condition, then, self.expression())

    def logic(self, mark: str) -> Node:
        operands: list[Node] = []
        while not operands or self.accept(mark):
            operands.append(self.logic("&&") if mark == "||" else self.binary(1))
        return syntax.Logic(mark == "||", tuple(operands)) if operands[1:] else operands[0]

    def binary(self, weakest: int) -> Node:
        left = self.unary()
        while (power := _BINDING_POWER.get(self.peek().text, 0)) >= weakest:
            left = Call(self.take().text, (left, self.binary(power + 1)))
        return left

    def unary(self) -> Node:
        is_signed = self.peek(1).kind == "integer" and self.peek(1).text[-1] not in "uU"
        is_negative_literal = self.peek().text == "-" and is_signed
        if self.peek().text in ("!", "-") and not is_negative_literal:
            return Call(self.take().text, (self.unary(),))
        node = self.primary()
        while self.peek().text in (".", "["):
            node = self.dotted(node) if self.take().text == "." else self.indexed(node)
        return node

    def indexed(self, holder: Node) -> Node:
        is_optional, key = self.accept("?"), self.expression()
        self.expect("]")
        return Member(holder, key, is_optional)

    def dotted(self, holder: Node) -> Node:
        is_optional = self.accept("?")
        is_quoted = self.peek().kind == "field"
        name = self.take().text[1:-1] if is_quoted else self.name()
        if not (is_optional or is_quoted) and self.accept("("):
            return self.macro(name, holder) if name in MACROS else self.call(name, holder)
        member = Member(holder, Constant(name), is_optional)
        return _type_named(".".join(syntax.path_of(member) or ())) or member

    def primary(self) -> Node:
        token = self.peek()
        if token.kind == "string":
            return string_value(self.take().text).map(Constant).alt(self.fail).value_or(_NOTHING)
        if token.kind == "double":
            return Constant(float(self.take().text))
        if token.kind == "integer" or token.text == "-":
            return self.integer()
        if token.text in _KEYWORDS:
            return Constant(_KEYWORDS[self.take().text])
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self.accept("["):
            return syntax.Collection(False, self.listed(lambda: self.entry(has_key=False), "]"))
        if self.accept("{"):
            return syntax.Collection(True, self.listed(lambda: self.entry(has_key=True), "}"))
        return self.named()

    def integer(self) -> Node:
        sign, text = -1 if self.accept("-") else 1, self.take().text.lower()
        if len(text.lstrip("0x")) > 100:
            return self.fail("a number is out of range for an integer")
        number = sign * int(text.removesuffix("u"), 16 if "x" in text else 10)
        value = unsigned(number) if text.endswith("u") else integer(number)
        if isinstance(value, NoValue):
            return self.fail(f"{number} is out of range for an integer")
        return Constant(value)

    def named(self) -> Node:
        is_top_level = self.accept(".")
        name = self.name()
        if f"{name}{self.peek().text}{self.peek(1).text}" in _DOTTED and self.peek(2).text == "(":
            name += self.take().text + self.take().text
        if self.accept("("):
            return self.macro(name, None) if name == "cel.bind" else self.call(name)
        if name in self.variables and not is_top_level:
            return syntax.Variable(len(self.variables) - 1 - self.variables[::-1].index(name))
        return _type_named(name) or Name(name)

    def call(self, function: str, *receiver: Node) -> Node:
        arguments = (*receiver, *self.listed(self.expression, ")"))
        if function == "vault.get" and not all(isinstance(each, Constant) for each in arguments):
            return self.fail("vault.get takes a vault and a key as plain text, not expressions")
        if function != "has" or receiver:
            return Call(function, arguments)
        match arguments:
            case [Member(holder, Constant(str() as key), False)]:
                return syntax.Has(holder, key)
            case _:
                return self.fail("has takes one field, as in has(inputs.name)")

    def macro(self, name: str, subject: Node | None) -> Node:
        variable = self.name()
        self.expect(",")
        given = 0
        if subject is None:
            subject, given = self.expression(), 1
            self.expect(",")
        self.variables.append(variable)
        bodies = self.listed(self.expression, ")")
        self.variables.pop()
        if given + len(bodies) not in MACROS[name]:
            counts = " or ".join(map(str, MACROS[name]))
            return self.fail(f"{name} takes a variable and {counts} more")
        return syntax.Macro(name, subject, len(self.variables), bodies)

    def entry(self, *, has_key: bool) -> syntax.Entry:
        is_optional, key = self.accept("?"), None
        if has_key:
            key = self.expression()
            self.expect(":")
        return syntax.Entry(key, self.expression(), is_optional)

    def listed(self, item: Callable[[], T], closer: str) -> tuple[T, ...]:
        items = []
        while not (self.error or self.accept(closer)):
            items.append(item())
            if self.peek().text != closer and not self.accept(","):
                self.unexpected(f'"," or "{closer}"')
        return tuple(items)

    def name(self) -> str:
        if self.peek().kind != "name" or self.peek().text in (*_KEYWORDS, "in"):
            self.unexpected("a name or a value")
        return self.take().text

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.unexpected(f'"{text}"' if text else "an operator")

    def unexpected(self, wanted: str) -> None:
        found = "it ends" if self.peek() is _END else f"it has {self.peek().text[:40]}"
        is_quote = self.peek().text in ("'", '"')
        self.fail("a quote is never closed" if is_quote else f"{found} where {wanted} should be")

    def fail(self, error: str) -> Node:
        self.error, self.ahead = self.error or error, [_END] * 4
        return _NOTHING

    def accept(self, text: str) -> bool:
        return self.peek().text == text and bool(self.take())

    def peek(self, skipped: int = 0) -> Token:
        return self.ahead[-1 - skipped]

    def take(self) -> Token:
        return self.ahead.pop() if self.peek() is not _END else _END


def _type_named(name: str) -> Constant | None:
    return Constant(Type(TYPE_NAMES[name])) if name in TYPE_NAMES else None
