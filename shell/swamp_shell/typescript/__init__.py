"""swamp's TypeScript extensions, as one more source of model types and reports.

`extensions.Extensions` is the way in. It finds the modules that may give a type (`sources`), asks
Deno what they import and export (`imports`, `exports`), and builds a ModelType whose methods run in
a Deno process (`host`, `pool`). The TypeScript in `bridge/` only loads, parses and calls: every
context call comes back to `context_calls`, so each rule stays in Python.
"""
