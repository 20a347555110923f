// All that zod is asked: to describe a schema, and to parse with it.
// deno-lint-ignore-file no-explicit-any

import * as zod from "npm:zod@4";

export type Schema = any;
export type Values = Record<string, unknown>;

// swamp's bundles look for it here.
Object.assign(globalThis, { __swamp_zod: zod });

const ZOD_3_TYPES: Record<string, string> = {
  ZodString: "string",
  ZodNumber: "number",
  ZodBoolean: "boolean",
  ZodArray: "array",
};

export function isSchema(value: Schema): boolean {
  return typeof value?.safeParseAsync === "function";
}

/** What the schema accepts, as a JSON Schema. */
export function described(schema: Schema): Values {
  if (!isSchema(schema)) return {};
  const json: Values = schema._zod
    ? zod.toJSONSchema(schema, { io: "input", unrepresentable: "any", override })
    : describedZod3(schema);
  const shape = shapeOf(schema);
  if (shape) {
    const required = Object.keys(shape).filter((name) => !mayBeAbsent(shape[name]));
    json.required = required.length ? required : undefined;
  }
  return json;
}

function override({ zodSchema, jsonSchema }: { zodSchema: Schema; jsonSchema: Values }): void {
  const { type, coerce, catchall, in: first } = zodSchema._zod.def;
  if (type === "object" && !catchall) jsonSchema.additionalProperties = false;
  if (coerce || type === "catch" || first?._zod.def.type === "transform") {
    jsonSchema["x-coerces"] = true;
  }
}

/** zod 3 has no JSON Schema of its own. This much serves for coercion and for names. */
function describedZod3(schema: Schema): Values {
  const { typeName, innerType, schema: refined, effect, coerce, unknownKeys } = schema._def;
  if (coerce || typeName === "ZodCatch" || effect?.type === "preprocess") return {};
  if (typeName === "ZodNullable") return { anyOf: [describedZod3(innerType), { type: "null" }] };
  if (innerType || refined) return describedZod3(innerType ?? refined);
  if (typeName === "ZodRecord") return { type: "object", propertyNames: {} };
  if (typeName !== "ZodObject") return { type: ZOD_3_TYPES[typeName] };
  const fields = Object.entries(schema.shape).map(([name, each]) => [name, describedZod3(each)]);
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    additionalProperties: unknownKeys === "passthrough",
  };
}

function shapeOf(schema: Schema): Record<string, Schema> | undefined {
  const inner = schema?._zod ? schema._zod.def.in : schema?._def?.schema;
  return schema?.shape ?? (inner && shapeOf(inner));
}

function mayBeAbsent(field: Schema): boolean {
  try {
    return field.safeParse(undefined).success;
  } catch {
    return true; // It cannot say without waiting, so the call will find out.
  }
}

export async function parsed(schema: Schema, values: unknown, what: string, at: string[] = []) {
  const result = await schema.safeParseAsync(values);
  if (result.success) return result.data;
  const issues = result.error.issues.map((issue: any) =>
    [[...at, ...issue.path].join("."), issue.message].filter(Boolean).join(": ")
  );
  throw new Error(`${what}: ${issues.join("; ")}`);
}

/** Many methods share the globals, so any may be missing. Given all, the whole is checked too. */
export async function parsedGlobals(schema: Schema, values: Values): Promise<Values> {
  const what = "The global arguments are not valid";
  const shape = shapeOf(schema);
  if (!shape) return { ...values };
  const result = { ...values };
  const missing = Object.keys(shape).filter((name) => !(name in values));
  if (missing.every((name) => mayBeAbsent(shape[name]))) return await parsed(schema, values, what);
  for (const [name, field] of Object.entries(shape)) {
    if (name in values || mayBeAbsent(field)) {
      const value = await parsed(field, values[name], what, [name]);
      if (value !== undefined) result[name] = value;
    }
  }
  return result;
}
