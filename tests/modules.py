"""TypeScript modules, written tersely, and steps that call them."""

import json
import os
import shutil
from importlib.util import find_spec

import pytest

from builders import direct_task, step

TYPE = "@test/thing"
needs_deno = pytest.mark.skipif(
    not (find_spec("deno") or shutil.which("deno") or os.environ.get("CI")),
    reason="Deno is not installed: pip install '.[typescript]'",
)
KEPT = 'lifetime: "infinite", garbageCollection: 5'
_PRELUDE = f"""\
import {{ z }} from "npm:zod@4";
const kept = {{ {KEPT} }};
const trace = (name) => `${{Deno.env.get("TRACE")}}/${{name}}`;
const called = (name) => Deno.writeTextFileSync(trace("calls"), `${{name}}\\n`, {{ append: true }});
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const exists = (name) => Deno.stat(trace(name)).then(() => true, () => false);
const until = async (name) => {{ while (!await exists(name)) await pause(10); }};
"""


def source(body, *, type=TYPE, arguments="z.object({})", top="", name="go", methods="", **members):
    """A model whose method `go` runs `body`. What that returns is stored as the output `value`."""
    members = {
        "version": '"2026.01.01.1"',
        "resources": "{ out: { schema: z.object({}), ...kept } }",
        "files": '{ page: { contentType: "text/plain", ...kept } }',
    } | members
    listed = "".join(f"  {key}: {value},\n" for key, value in members.items())
    return f"""{_PRELUDE}{top}
export const model = {{
  type: "{type}",
{listed}  methods: {{ {methods}
    {name}: {{ description: "Goes", arguments: {arguments}, async execute(args, ctx) {{
      const value = await (async () => {{ {body} }})();
      if (value !== undefined) await ctx.writeResource("out", "out", {{ value }});
      return {{}};
    }} }},
  }},
}};
"""


def install(project, body, file="extensions/models/thing.ts", **keys):
    return project.write(file, source(body, **keys))


def raw_method(name, body, arguments="z.object({})", more=""):
    """For `methods`: one that returns just what its body does."""
    return (
        f"{name}: {{ {more} arguments: {arguments}, execute: async (args, ctx) => {{ {body} }} }},"
    )


def install_report(project, name, scope, body, labels=()):
    text = f"""{_PRELUDE}export const report = {{
  name: "{name}", description: "", scope: "{scope}", labels: {json.dumps(labels)},
  execute: async (ctx) => {{ called("{name}"); {body} }},
}};
"""
    return project.write(f"extensions/reports/{name.replace('/', '-')}.ts", text)


def calling(name, inputs=None, *, method="go", type=TYPE, model=None, global_args=None, **keys):
    task = direct_task(type, model or name, method, inputs or {})
    return step(name, task | ({"globalArgs": global_args} if global_args else {}), **keys)


def of_model(name, model, inputs=None, method="go", **keys):
    task = {"type": "model_method", "modelIdOrName": model, "methodName": method}
    return step(name, task | {"inputs": inputs or {}}, **keys)


def define_model(project, name, **keys):
    return project.write(f"models/{name}.yaml", json.dumps({"type": TYPE, "name": name, **keys}))
