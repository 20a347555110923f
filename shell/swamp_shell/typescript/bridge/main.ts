// A host: it serves one request at a time, for as long as each leaves it as it found it.
//
// A request is answered when the event loop has run dry, so that a stray rejection or timer is
// charged to the step that caused it. If work is still pending a moment after the method has
// returned, the answer says so, and Python ends this process instead of using it again.

import { encode, receive, send } from "./channel.ts";
import { handlers, type Request } from "./requests.ts";

const SETTLING_MS = 100;
const FOREVER_MS = 2 ** 31 - 1;

type Outcome = { value: unknown } | { error: string; stack?: string };

class Turn {
  outcome?: Outcome;
  readonly controller = new AbortController();
  private readonly surroundings = surroundings();
  private timer?: ReturnType<typeof setTimeout>;

  /** A method that has the signal may be waiting for nothing else. */
  get signal(): AbortSignal {
    if (!this.outcome) this.timer ??= setInterval(() => {}, FOREVER_MS);
    return this.controller.signal;
  }

  settle(outcome: Outcome): void {
    this.outcome = outcome;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.answer(false), SETTLING_MS);
    Deno.unrefTimer(this.timer);
  }

  answer(isDry: boolean): void {
    clearTimeout(this.timer);
    const isReusable = isDry && this.outcome !== undefined && this.surroundings === surroundings();
    const outcome = this.outcome ?? { error: "It awaits a promise that nothing will ever settle" };
    try {
      send(encode({ type: "done", ...outcome, isReusable }));
    } catch (error) {
      send(encode({ type: "done", ...failure(error), isReusable }));
    }
    serve();
  }
}

let turn: Turn;

function serve(): void {
  const request = receive<Request>();
  const current = turn = new Turn();
  handlers[request.type](request, current).then(
    (value) => current.settle({ value }),
    (error) => current.settle(failure(error)),
  );
}

function surroundings(): string {
  try {
    return JSON.stringify([Deno.cwd(), Object.entries(Deno.env.toObject()).sort()]);
  } catch {
    return ""; // The working directory is gone.
  }
}

function failure(thrown: unknown): Outcome {
  if (thrown instanceof Error) {
    const cause = thrown.cause instanceof Error ? thrown.cause.message : "";
    const more = thrown.message.includes(cause) ? "" : `: ${cause}`;
    return { error: (thrown.message || thrown.name) + more, stack: thrown.stack };
  }
  return { error: typeof thrown === "string" ? thrown : Deno.inspect(thrown) };
}

function onStray(event: Event, thrown: unknown): void {
  event.preventDefault();
  if (!turn.outcome || "value" in turn.outcome) turn.outcome = failure(thrown);
  turn.answer(false);
}

addEventListener("unhandledrejection", (event) => onStray(event, event.reason));
addEventListener("error", (event) => onStray(event, event.error));
addEventListener("beforeunload", (event) => {
  event.preventDefault();
  turn.answer(true);
});
Deno.addSignalListener("SIGTERM", () => turn.controller.abort());

send(encode({ type: "done", isReusable: true }));
serve();
