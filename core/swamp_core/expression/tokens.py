"""Just enough of CEL's lexical grammar to see what an expression reads and where it ends."""

import re
from typing import Literal, NamedTuple, cast

STRING = (
    r"""[bB]?[rR][bB]?(?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*")"""
    r"""|[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\""""
    r"""|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
)
_TOKEN = (
    rf"(?s)(?P<string>{STRING})"
    r"|(?P<blank>\s+|//[^\n]*)"
    r"|(?P<hyphenated>(?<![\w.])(?P<root>model|steps)\.(?P<optional>\??)(?P<key>\w+(?:-\w+)+))"
    r"|(?P<name>[A-Za-z_]\w*|`[^`\n]*`)"
    r"|(?P<number>\d*\.\d+(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+|\d\w*)"
    r"|(?P<mark>[=!<>]=|&&|\|\||.)"
)

Kind = Literal["string", "blank", "name", "number", "mark"]


class Token(NamedTuple):
    kind: Kind
    text: str


def tokenise(source: str) -> list[Token]:
    """`model.a-b` comes out as `model['a-b']`, which CEL would otherwise read as a subtraction."""
    tokens: list[Token] = []
    for found in re.finditer(_TOKEN, source):
        if found["hyphenated"]:
            tokens += tokenise(f"{found['root']}[{found['optional']}'{found['key']}']")
        else:
            tokens.append(Token(cast(Kind, found.lastgroup), found[0]))
    return tokens
