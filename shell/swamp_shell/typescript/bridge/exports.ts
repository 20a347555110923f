// What a module exports, as plain data. Python checks its shape.
// deno-lint-ignore-file no-explicit-any

import { described, isSchema, type Values } from "./schemas.ts";

export type Module = Record<string, any>;

/** An extension has its methods and checks as a list of maps, where a model has one map. */
export function members(listed: any): Module {
  return Array.isArray(listed) ? Object.assign({}, ...listed.toReversed()) : listed ?? {};
}

export function exportsOf({ model, extension, report }: Module): Values {
  return {
    model: model && describedType(model),
    extension: extension && describedType(extension),
    report: report && { ...executable(report, "The report"), ...pick(report, "name", "scope") },
  };
}

function describedType(exported: Module): Values {
  return {
    ...pick(exported, "type", "version", "reports"),
    globalArguments: described(exported.globalArguments),
    upgrades: exported.upgrades?.map((upgrade: Module) => upgrade.toVersion),
    methods: mapped(exported.methods, (method, name) => {
      if (!isSchema(method?.arguments)) {
        throw new Error(`The method "${name}" needs a zod schema as its arguments`);
      }
      const common = executable(method, `The method "${name}"`);
      return { ...common, kind: method.kind, arguments: described(method.arguments) };
    }),
    checks: mapped(exported.checks, (check, name) => ({
      ...executable(check, `The check "${name}"`),
      appliesTo: check.appliesTo,
    })),
    resources: mapped(exported.resources, (spec) => ({ ...spec, schema: described(spec.schema) })),
    files: mapped(exported.files, (spec) => ({ ...spec, kind: "file" })),
  };
}

function executable(member: Module, what: string): Values {
  if (typeof member?.execute !== "function") throw new Error(`${what} has no execute function`);
  return pick(member, "description", "labels");
}

function pick(from: Module, ...names: string[]): Values {
  return Object.fromEntries(names.map((name) => [name, from[name] ?? undefined]));
}

function mapped(listed: unknown, describe: (member: Module, name: string) => Values): Values {
  const entries = Object.entries(members(listed));
  return Object.fromEntries(entries.map(([name, member]) => [name, describe(member, name)]));
}
