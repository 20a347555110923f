// Lines of JSON to and from Python, on two pipes of their own, so that nothing a module prints
// can be taken for a message. They block: nothing of ours is ever pending in the event loop, and
// an empty loop therefore means that a step has left nothing behind.

const incoming = Deno.openSync(`/dev/fd/${Deno.args[0]}`, { read: true });
const outgoing = Deno.openSync(`/dev/fd/${Deno.args[1]}`, { write: true });
const encoder = new TextEncoder();
const decoder = new TextDecoder();
const buffer = new Uint8Array(64 * 1024);
const NEWLINE = 10;

// A module may replace these, or wrap them.
const { exit } = Deno;
const { parse, stringify } = JSON;

/** Throws if JSON cannot hold the message. */
export function encode(message: unknown): Uint8Array {
  const wellFormed = (_: string, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value;
  return encoder.encode(stringify(message, wellFormed) + "\n");
}

export function send(line: Uint8Array): void {
  try {
    while (line.length) line = line.subarray(outgoing.writeSync(line));
  } catch {
    exit(1); // Python has gone, so nothing that we do can be recorded.
  }
}

/** Python sends one line and then waits, so a read never runs into the next. */
export function receive<T>(): T {
  let text = "";
  while (true) {
    const size = incoming.readSync(buffer);
    if (!size) return exit(0);
    text += decoder.decode(buffer.subarray(0, size), { stream: true });
    if (buffer[size - 1] === NEWLINE) return parse(text);
  }
}

/** Has Python carry out a context call. */
export function ask<T>(type: string, fields: object = {}): T {
  send(encode({ type, ...fields }));
  const answer = receive<{ value: T; error?: string }>();
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer.value;
}
