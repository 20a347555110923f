// The contexts that swamp gives to methods, checks and reports. Each member forwards to Python.
// deno-lint-ignore-file no-explicit-any require-await

import { ask } from "./channel.ts";
import type { Values } from "./schemas.ts";

// Some contexts lack these in swamp too, and a module may look before it leaps.
const OPTIONAL = new Set([
  ...["writeResource", "readResource", "createFileWriter", "deleteResource", "runModel"],
  ...["unresolvedMethodArgs", "errorMessage", "dataHandles", "executionStatus", "methodArgs"],
  ...["modelType", "modelId", "definition", "globalArgs", "methodName", "inputs"],
  ...["workflowId", "workflowRunId", "workflowName", "workflowStatus", "stepExecutions"],
  ...["then", "toJSON"],
]);

const encoder = new TextEncoder();

export interface Stopping {
  readonly signal: AbortSignal;
}

/** `facts` are the members that are plain data. */
export function readingContext(facts: Values, stopping: Stopping, more: Values = {}): Values {
  const context = {
    ...facts,
    modelType: facts.modelType && modelType(String(facts.modelType)),
    get signal() {
      return stopping.signal;
    },
    logger: logger(),
    dataRepository,
    definitionRepository,
    extensionFile: (path: string) => ask("extensionFile", { path }),
    readModelData: async (model: string, spec?: string) => ask("readModelData", { model, spec }),
    queryData: async (predicate: string, select?: string) =>
      ask("queryData", { predicate, select }),
    ...more,
  };
  return new Proxy(context, {
    get(target, name) {
      if (typeof name === "symbol" || name in target || OPTIONAL.has(name)) {
        return Reflect.get(target, name);
      }
      throw new Error(`context.${name} is not provided by this implementation of swamp`);
    },
  });
}

export const writing = {
  writeResource: async (spec: string, name: string, data: unknown, options?: Values) =>
    ask("writeResource", { spec, name, data, options }),
  readResource: async (name: string, version?: number) => ask("readResource", { name, version }),
  deleteResource: async (name: string) => ask("deleteResource", { name }),
  runModel: async (call: Values) => ask("runModel", { call }),
  createFileWriter,
};

function modelType(normalized: string) {
  const text = () => normalized;
  return Object.defineProperties({ raw: normalized, normalized }, {
    toString: { value: text },
    toNormalized: { value: text },
    toDirectoryPath: { value: text },
  });
}

function owner(type: any, id: unknown) {
  return { modelType: String(type?.normalized ?? type), modelId: String(id) };
}

const dataRepository = {
  async getContent(type: unknown, id: string, name: string, version?: number) {
    const content = ask<string | null>("getContent", { ...owner(type, id), name, version });
    return content === null ? null : Uint8Array.fromBase64(content);
  },
  findAllForModel: async (type: unknown, id: string) => ask("findAllForModel", owner(type, id)),
  listVersions: async (type: unknown, id: string, name: string) =>
    ask("listVersions", { ...owner(type, id), name }),
  findAllGlobal: async () =>
    ask<any[]>("findAllGlobal").map((row) => ({ ...row, modelType: modelType(row.modelType) })),
};

const definitionRepository = {
  async findByNameGlobal(name: string) {
    const found = ask<any>("findByNameGlobal", { name });
    return found && { ...found, type: modelType(found.type) };
  },
};

/** The content is gathered in a private file of Python's, which `finalize` stores. */
function createFileWriter(spec: string, name: string, options?: Values) {
  const path = ask<string>("openFile", { spec, name, options });
  const append = (content: Uint8Array) =>
    Deno.writeFileSync(path, content, { append: true, create: false });
  const finalize = async () => ask("storeFile", { path });
  const writeAll = async (content: Uint8Array) => {
    Deno.writeFileSync(path, content);
    return finalize();
  };
  return {
    name,
    finalize,
    writeAll,
    writeText: (text: string) => writeAll(encoder.encode(text)),
    writeLine: async (line: string) => append(encoder.encode(`${line}\n`)),
    getFilePath: async () => path,
    async writeStream(stream: AsyncIterable<Uint8Array>) {
      for await (const chunk of stream) append(chunk);
      return finalize();
    },
  };
}

function logger(bound: Values = {}): Values {
  const at = (level: string) => (text: any, ...rest: any[]) => {
    const line = Array.isArray(text)
      ? text.map((part, index) => index ? shown(rest[index - 1]) + part : part).join("")
      : filledIn(text, { ...bound, ...(typeof rest[0] === "function" ? rest[0]() : rest[0]) });
    ask("log", { level, line });
  };
  return {
    trace: at("debug"),
    debug: at("debug"),
    info: at("info"),
    warn: at("warning"),
    warning: at("warning"),
    error: at("error"),
    fatal: at("error"),
    with: (values: Values) => logger({ ...bound, ...values }),
  };
}

function filledIn(text: unknown, values: Values): string {
  if (typeof text !== "string") return shown(text);
  return text.replace(
    /\{\{|\}\}|\{([^{}]*)\}/g,
    (mark, key?: string) =>
      key === undefined ? mark[0] : shown(key === "*" ? values : values[key.trim()]),
  );
}

/** Never cut short, since half a secret would not be recognised. */
function shown(value: unknown): string {
  if (value instanceof Error) return String(value);
  if (typeof value === "string") return JSON.stringify(value);
  return Deno.inspect(value, { strAbbreviateSize: Infinity, breakLength: Infinity });
}
