"""swamp's dialect of CEL: `parser.parse` reads it, and `evaluator.program` works it out.

Values are used where they lie, never copied in, so an expression costs what it reads. A plain
Python `int` is a number from outside, and acts as a double; CEL's own integers are `Int`. An
error is a value too, `NoValue`, which is how `missing || true` can be true.
"""
