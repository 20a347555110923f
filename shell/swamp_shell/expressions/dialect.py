"""Where swamp's CEL differs from the engine's, the source is rewritten to agree with swamp."""

from collections import deque

from swamp_core.expression.tokens import Token, tokenise

NUMBER_AS_TEXT = "swamp_number_as_text"

# `.?` on null is an error in the engine, and an empty optional in swamp.
_NULL_AS_NONE = (
    "cel.bind(_v, {}, type(_v) == optional_type"
    " ? _v.optFlatMap(_w, optional.ofNonZeroValue(_w)) : optional.ofNonZeroValue(_v))"
)
# The engine cannot hand back an optional, and finds one unequal to its own value and to null.
_UNWRAPPED = "cel.bind(_v, {}, type(_v) == optional_type ? _v.orValue(null) : _v)"
# `string(1e6)` is "1e+06" in the engine, and every number from outside is a double.
_TO_STRING = f"cel.bind(_v, {{}}, type(_v) == double ? {NUMBER_AS_TEXT}(_v) : string(_v))"

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_END = Token("blank", "")


def with_hyphens_quoted(source: str) -> str:
    return "".join(token.text for token in tokenise(source))


def to_engine(source: str) -> str:
    """`source` must parse, which also bounds how deep this recurses."""
    rewriter = _Rewriter([token for token in tokenise(source) if token.kind != "blank"])
    rewritten = rewriter.sequence(until="")
    return _UNWRAPPED.format(rewritten) if rewriter.optionals else rewritten


class _Rewriter:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = deque([*tokens, _END, _END])
        self.optionals = sum(token.text == "optional" for token in tokens)

    def sequence(self, until: str) -> str:
        """Operands and the operators between them, up to a closing bracket."""
        words = [""]
        while (token := self.tokens[0]).text != until:
            if token.text == "in" or (token.kind == "mark" and token.text not in _CLOSERS):
                words.append(self.tokens.popleft().text)
                continue
            optionals_before = self.optionals
            operand = self._operand()
            is_compared = words[-1] in _COMPARISONS or self.tokens[0].text in _COMPARISONS
            may_be_optional = self.optionals > optionals_before or operand.startswith("optional")
            words.append(_UNWRAPPED.format(operand) if is_compared and may_be_optional else operand)
        self.tokens.popleft()
        return " ".join(words)

    def _operand(self) -> str:
        """A name, literal or bracket, with the selections, indexes and calls that follow it."""
        operand = self._piece()
        while (mark := self.tokens[0].text) in (".", "[", "("):
            if mark != "(" and self.tokens[1].text == "?":
                self.optionals += 1
                operand = _NULL_AS_NONE.format(operand)
            if mark == ".":
                operand += self._piece() + (self._piece() if self.tokens[0].text == "?" else "")
            piece = self._piece()
            is_conversion = operand == "string" and mark == "("
            operand = _TO_STRING.format(piece) if is_conversion else operand + piece
        return operand

    def _piece(self) -> str:
        text = self.tokens.popleft().text
        closer = _CLOSERS.get(text)
        return f"{text}{self.sequence(until=closer)}{closer}" if closer else text
