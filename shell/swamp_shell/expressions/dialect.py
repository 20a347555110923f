"""Where swamp's CEL differs from the engine's, the source is rewritten to agree with swamp."""

from swamp_core.expression.tokens import Token, tokenise

WHOLE_NUMBER = "swamp_whole"

# `.?` on null is an error in the engine, and in swamp an empty optional.
_NULL_AS_NONE = (
    "cel.bind(_v, {}, type(_v) == optional_type"
    " ? _v.optFlatMap(_w, optional.ofNonZeroValue(_w)) : optional.ofNonZeroValue(_v))"
)
# The engine cannot hand back an optional.
_UNWRAPPED = "cel.bind(_v, {}, type(_v) == optional_type ? _v.orValue(null) : _v)"


def to_engine(source: str) -> str:
    """`source` must parse."""
    tokens = [token for token in tokenise(source) if token.kind != "blank"]
    output: list[str] = []
    operand = 0  # Where in `output` the operand that is being read began.
    enclosing: list[tuple[int, bool]] = []
    may_be_optional = False
    for index, token in enumerate(tokens):
        before = tokens[max(0, index - 2) : index]
        follows_operand = bool(before) and _ends_operand(before[-1])
        following = "".join(next_token.text for next_token in tokens[index + 1 : index + 2])
        if token.text in (".", "[") and following == "?" and follows_operand:
            output[operand:] = [_NULL_AS_NONE.format(" ".join(output[operand:]))]
            may_be_optional = True
        elif not follows_operand and not _is_selected(before):
            operand = len(output)
        output.append(token.text)
        may_be_optional |= token.text == "optional"
        if token.kind == "mark" and token.text in "([{":
            # `string(1e6)` is "1e+06" in the engine, and every input number is a double.
            is_conversion = token.text == "(" and output[operand:] == ["string", "("]
            enclosing.append((operand, is_conversion))
            output.append(f"{WHOLE_NUMBER}(" if is_conversion else "")
        elif token.kind == "mark" and token.text in ")]}":
            operand, is_conversion = enclosing.pop()
            output.append(")" if is_conversion else "")
        elif token.text in "=&|" and len(output) > 1 and output[-2] in ("=", "!", "<", ">", "&", "|"):
            output[-2:] = ["".join(output[-2:])]
    rewritten = " ".join(output)
    return _UNWRAPPED.format(rewritten) if may_be_optional else rewritten


def with_hyphens_quoted(source: str) -> str:
    return "".join(token.text for token in tokenise(source))


def _ends_operand(token: Token) -> bool:
    return token.text in ")]}" if token.kind == "mark" else token.text != "in"


def _is_selected(before: list[Token]) -> bool:
    texts = [token.text for token in before]
    return texts[-1:] == ["."] or texts == [".", "?"]
