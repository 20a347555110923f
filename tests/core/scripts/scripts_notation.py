"""Scripts that say what should become of each value in them.

A value is written as what it may be: ANY text, a NUMber, a SUBscript, or PLAIN text. It is in
«these marks» where the script must leave its single quotes to expand it. Without them, its
variable stands just where it stood.
"""

import re

from swamp_core.expression.script import Hole, Script
from swamp_core.results import is_successful
from swamp_core.scripts.shell_variables import place

BASH = "#!/bin/bash\n"
KINDS = {"in shell arithmetic": "NUM", "a subscript": "SUB", "parsed again": "PLAIN"}


def script_of(text, *values):
    first, *rest = re.split("«?(?:ANY|NUM|SUB|PLAIN)»?", text)
    holes = [Hole(value, f"${{{{ v{number} }}}}") for number, value in enumerate(values, 1)]
    return Script((first, *(part for pair in zip(holes, rest, strict=True) for part in pair)))


def as_placed(text, **options):
    """The script that the shell is given, in the same notation."""
    ones = ["1"] * len(re.findall("ANY|NUM|SUB|PLAIN", text))
    source = place(script_of(text, *ones), **options).unwrap().source
    for at in range(len(ones)):
        tried = place(script_of(text, *ones[:at], "a[$b]", *ones[at + 1 :]), **options)
        why = "" if is_successful(tried) else tried.failure()
        kind = next((kind for words, kind in KINDS.items() if words in why), "ANY")
        variable = f"${{SWAMP_VALUE_{at + 1}}}"
        source = source.replace(f"'\"{variable}\"'", f"«{kind}»").replace(variable, kind)
    return source
