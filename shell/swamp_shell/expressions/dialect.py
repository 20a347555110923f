"""Where swamp's CEL differs from the engine's, the source is rewritten to agree with swamp."""

from collections import deque

from swamp_core.expression.tokens import Token, tokenise

NUMBER_AS_TEXT = "swamp_number_as_text"

# `.?` on null is an error in the engine, and an empty optional in swamp.
_NULL_AS_NONE = (
    "cel.bind(_v, {}, type(_v) == optional_type"
    " ? _v.optFlatMap(_w, optional.ofNonZeroValue(_w)) : optional.ofNonZeroValue(_v))"
)
# In swamp an optional that is put to use is its value, or null.
_UNWRAPPED = "cel.bind(_v, {}, type(_v) == optional_type ? _v.orValue(null) : _v)"
# Every number from outside is a double: `string` would give "1e+06", and `charAt` no overload.
_TO_STRING = f"cel.bind(_v, {{}}, type(_v) == double ? {NUMBER_AS_TEXT}(_v) : string(_v))"
_WHOLE = "type(_v) == double && _v > -1e18 && _v < 1e18 && _v == double(int(_v)) ? int(_v) : _v"
_ARGUMENT_OF = {
    **dict.fromkeys(
        ("charAt", "indexOf", "lastIndexOf", "replace", "split", "substring"),
        f"cel.bind(_v, {{}}, {_WHOLE})",
    ),
    "format": f"({{}}).map(_v, {_WHOLE})",
}

_TAKE_OPTIONALS = ("or", "optFlatMap", "bind", "has", "type", "")
_SEPARATORS = (",", ":", ")", "]", "}", "")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_END = Token("blank", "")


def with_hyphens_quoted(source: str) -> str:
    return "".join(token.text for token in tokenise(source))


def to_engine(source: str) -> str:
    """`source` must parse, which also bounds how deep this recurses."""
    rewriter = _Rewriter([token for token in tokenise(source) if token.kind != "blank"])
    return rewriter.element(keeps_optionals=False)


class _Rewriter:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = deque([*tokens, _END, _END])
        self.optionals = 0

    def element(self, *, keeps_optionals: bool) -> str:
        """Operands and the operators between them, up to a comma or a closing bracket."""
        keeps_optionals |= self._next == "?"  # As in `[?a.?b]`.
        words: list[str] = []
        while self._next == ":" or self._next not in _SEPARATORS:
            if self._next == "in" or (self.tokens[0].kind == "mark" and self._next not in _CLOSERS):
                words.append(self._take())
                continue
            optionals_before = self.optionals
            operand = self._operand()
            stands_alone = words[-1:] in ([], ["?"], [":"]) and self._next in _SEPARATORS
            is_wanted_whole = keeps_optionals and stands_alone
            is_plain = self.optionals == optionals_before
            words.append(operand if is_plain or is_wanted_whole else _UNWRAPPED.format(operand))
        return " ".join(words)

    def _operand(self) -> str:
        """A name, literal or bracket, with the selections, indexes and calls that follow it."""
        operand = name = self._bracket("") if self._next in _CLOSERS else self._take()
        self.optionals += name == "optional"
        while (mark := self._next) in (".", "[", "("):
            if mark != "(" and self.tokens[1].text == "?":
                self.optionals += 1
                operand = _NULL_AS_NONE.format(operand)
            if mark == ".":
                operand += self._take() + (self._take() if self._next == "?" else "")
                operand += (name := self._take())
            elif operand == "string" and mark == "(":
                operand = _TO_STRING.format(self._bracket(name))
            else:
                operand += self._bracket(name)
        return operand

    def _bracket(self, function: str) -> str:
        opener = self._take()
        is_call = opener == "("
        wrapper = _ARGUMENT_OF.get(function, "{}") if is_call else "{}"
        elements = []
        while self._next != _CLOSERS[opener]:
            element = self.element(keeps_optionals=is_call and function in _TAKE_OPTIONALS)
            elements.append(wrapper.format(element))
            if self._next == ",":
                self._take()
        return f"{opener}{', '.join(elements)}{self._take()}"

    @property
    def _next(self) -> str:
        return self.tokens[0].text

    def _take(self) -> str:
        return self.tokens.popleft().text
