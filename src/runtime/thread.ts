// Typed calls into a worker. Every buffer in an argument or a result is moved, not copied; a shared one stays shared.

import { release } from "./buffers.ts";
import { BlockedError, firstFailure, NoDataError, StalledError, UsageError } from "./errors.ts";

/** The functions that a thread offers, each of one argument. */
export type Service<Calls> = Record<keyof Calls, (argument: never) => unknown>;

interface Request {
  id: number;
  name: string;
  argument: unknown;
  spares: ArrayBuffer[];
}

/** An error as plain data, because a message between threads loses an error's class. */
interface Failure {
  name: string;
  message: string;
  stack?: string;
}

interface Reply {
  id: number;
  value?: unknown;
  failure?: Failure;
}

const KNOWN_ERRORS: Record<string, new (message: string) => Error> = {
  BlockedError,
  NoDataError,
  StalledError,
  UsageError,
};

function errorFrom({ name, message, stack }: Failure): Error {
  const ErrorClass = KNOWN_ERRORS[name] ?? Error;
  const error = new ErrorClass(message);
  error.stack = stack;
  return error;
}

export type Role = "command" | "decoder" | "worker";

/** Starts a thread that answers on `port`, and returns what stops it. */
export type Launch = (role: Role, port: MessagePort, onDeath: (message: string) => void) => () => void;

/** From a thread to the host. Without `start`, it asks for a stop. */
export interface HostRequest {
  id: number;
  start?: { role: Role; port: MessagePort };
}

/** From a thread to the host: an error that nothing caught, with its stack. */
export interface UncaughtReport {
  uncaught: string;
}

/** From the host to a thread: the port to answer on, or the death of a thread that it asked for. */
export interface HostNotice {
  port?: MessagePort;
  died?: { id: number; message: string };
}

const host = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
/** By the id of the request that started the thread. */
const deathHandlers: ((message: string) => void)[] = [];

const askHost: Launch = (role, port, onDeath) => {
  const id = deathHandlers.push(onDeath) - 1;
  host.postMessage({ id, start: { role, port } } satisfies HostRequest, [port]);
  return () => host.postMessage({ id } satisfies HostRequest);
};

/** An array that is longer than this is a list of one type, and not a tuple. */
const MAX_TUPLE_LENGTH = 16;

/** Judged by its first item. If that misleads, a buffer in the list is copied, which costs only time. */
function isListOfPrimitives(value: object): boolean {
  if (!Array.isArray(value) || value.length <= MAX_TUPLE_LENGTH) return false;
  return typeof value[0] === "string" || typeof value[0] === "number";
}

/** The buffers to transfer with `value`. A SharedArrayBuffer is no ArrayBuffer, and so is left out. */
function buffersIn(value: unknown, found = new Set<ArrayBuffer>()): Set<ArrayBuffer> {
  if (typeof value !== "object" || value === null || isListOfPrimitives(value)) return found;
  if (value instanceof ArrayBuffer) return found.add(value);
  if (ArrayBuffer.isView(value)) return buffersIn(value.buffer, found);
  for (const part of Object.values(value)) buffersIn(part, found);
  return found;
}

export class Thread<Calls extends Service<Calls>> implements Disposable {
  readonly #port: MessagePort;
  readonly #stop: () => void;
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #nextId = 0;
  #death?: Error;

  /** `role` picks the service in start.ts. */
  constructor(role: Role, launch = askHost) {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#stop = launch(role, port2, (report) => {
      const death = new Error(`a worker died (${report.split("\n")[0]}); run the command again`);
      death.stack = `${death.message}\n${report}`;
      this.#end(death);
    });
    this.#port.onmessage = ({ data }: MessageEvent<Reply>): void => this.#settle(data);
  }

  #settle({ id, value, failure }: Reply): void {
    const call = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (failure) call?.reject(errorFrom(failure));
    else call?.resolve(value);
  }

  call<Name extends keyof Calls & string>(
    name: Name,
    argument: Parameters<Calls[Name]>[0],
    spares: ArrayBuffer[] = [],
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (this.#death) return Promise.reject(this.#death);
    const call = Promise.withResolvers<unknown>();
    const id = this.#nextId++;
    this.#waiting.set(id, call);
    this.#port.postMessage({ id, name, argument, spares } satisfies Request, [...buffersIn(argument), ...spares]);
    return call.promise as Promise<Awaited<ReturnType<Calls[Name]>>>;
  }

  get alive(): boolean {
    return !this.#death;
  }

  #end(reason: Error): void {
    this.#death ??= reason;
    this.#stop();
    this.#port.close();
    for (const call of this.#waiting.values()) call.reject(reason);
    this.#waiting.clear();
  }

  [Symbol.dispose](): void {
    this.#end(new Error("the worker was stopped"));
  }
}

/** Answers calls. It listens at once, so that none is lost while the service loads. */
export function serve(loading: Promise<object>): void {
  host.onmessage = ({ data: { port, died } }: MessageEvent<HostNotice>): void => {
    if (port) answerOn(port, loading);
    if (died) deathHandlers[died.id](died.message);
  };
}

/** After an uncaught error a thread's results cannot be trusted, and one might arrive before the news of its death. */
let hasDied = false;

/** Left to Deno, an uncaught error is printed with its stack before the host hears of it. */
export function reportUncaughtErrors(): void {
  const report = (event: Event, error: unknown): void => {
    event.preventDefault();
    hasDied = true;
    const stack = error instanceof Error ? error.stack : undefined;
    host.postMessage({ uncaught: stack || String(error) } satisfies UncaughtReport);
  };
  addEventListener("error", (event) => report(event, event.error));
  addEventListener("unhandledrejection", (event) => report(event, event.reason));
}

function answerOn(parent: MessagePort, loading: Promise<object>): void {
  parent.onmessage = async ({ data: { id, name, argument, spares } }: MessageEvent<Request>): Promise<void> => {
    spares.forEach(release);
    try {
      const service = await loading as Record<string, (argument: unknown) => unknown>;
      const value = await service[name](argument);
      if (!hasDied) parent.postMessage({ id, value } satisfies Reply, [...buffersIn(value)]);
    } catch (caught) {
      const thrown = firstFailure(caught);
      const { name, message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
      parent.postMessage({ id, failure: { name, message, stack } } satisfies Reply);
    }
  };
}
