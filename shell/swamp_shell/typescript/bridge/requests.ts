// What Python can ask for.
// deno-lint-ignore-file no-explicit-any

import { readingContext, type Stopping, writing } from "./context.ts";
import { exportsOf, members, type Module } from "./exports.ts";
import { parsed, parsedGlobals, type Values } from "./schemas.ts";

const ORPHANED_MS = 130_000;

export interface Request {
  type: keyof typeof handlers;
  /** The URL of the module that has the method, check or report. */
  module: string;
  exported: "model" | "extension" | "report";
  name: string;
  facts: Values;
  /** The URL of the module that defines the type, and so its global arguments. */
  base?: string;
  globals: Values;
  unresolved: Record<string, string>;
  arguments: Values;
  /** The arguments that come from a global's default, unless they are given. */
  inherited: string[];
  versions: string[];
}

export const handlers = {
  async describe({ module }: Request) {
    // Should Python be killed while a module hangs, nobody else would end this process.
    const timer = setTimeout(() => Deno.exit(1), ORPHANED_MS);
    Deno.unrefTimer(timer);
    return exportsOf(await import(module).finally(() => clearTimeout(timer)));
  },

  async upgrade({ module, versions, globals }: Request) {
    const { model } = await import(module);
    for (const upgrade of model.upgrades) {
      if (versions.includes(upgrade.toVersion)) globals = await upgrade.upgradeAttributes(globals);
    }
    return globals;
  },

  async check(request: Request, stopping: Stopping) {
    const check = members((await exported(request)).checks)[request.name];
    const more = { globalArgs: await globalsOf(request), unresolvedMethodArgs: request.arguments };
    const verdict = await check.execute(readingContext(request.facts, stopping, more));
    return verdict?.pass ? null : [verdict?.errors ?? []].flat().map(String);
  },

  async method(request: Request, stopping: Stopping) {
    const { name } = request;
    const method = members((await exported(request)).methods)[name];
    const globalArgs = await globalsOf(request);
    const defaults = request.inherited.filter((key) => globalArgs[key] !== undefined)
      .map((key) => [key, globalArgs[key]]);
    const given = { ...Object.fromEntries(defaults), ...request.arguments };
    const args = await parsed(method.arguments, given, `The arguments do not fit ${name}`);
    const context = readingContext(request.facts, stopping, { globalArgs, ...writing });
    const result = await method.execute(args, context);
    if (typeof result !== "object" || result === null) {
      throw new Error(`${name} must return an object, such as { dataHandles: [] }`);
    }
    return Array.from(result.dataHandles ?? [], (each: any) => [each?.name, each?.version]);
  },

  async report(request: Request, stopping: Stopping) {
    const result = await (await exported(request)).execute(readingContext(request.facts, stopping));
    return [result?.markdown ?? "", result?.json ?? {}];
  },
};

async function exported({ module, exported }: Request): Promise<Module> {
  return (await import(module))[exported];
}

async function globalsOf({ base, globals, unresolved }: Request): Promise<Values> {
  const schema = base && (await import(base)).model.globalArguments;
  const values = await parsedGlobals(schema, globals);
  for (const [name, why] of Object.entries(unresolved)) {
    const get = () => {
      throw new Error(why);
    };
    Object.defineProperty(values, name, { enumerable: true, get });
  }
  return values;
}
