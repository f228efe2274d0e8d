// Typed calls into a worker. Every buffer in an argument or a result is moved, not copied.

import { BlockedError, NoDataError, StalledError, UsageError } from "./errors.ts";

/** The functions that a thread offers, each of one argument. */
export type Service<Calls> = Record<keyof Calls, (argument: never) => unknown>;

interface Request {
  id: number;
  name: string;
  argument: unknown;
}

interface Reply {
  id: number;
  value?: unknown;
  failure?: { name: string; message: string; stack?: string };
}

const KNOWN_ERRORS: Record<string, new (message: string) => Error> = {
  BlockedError,
  NoDataError,
  StalledError,
  UsageError,
};

let entryUrl: string;

/** Workers run the program's own entry point, since a bundle or an executable has no other file. */
export function setThreadEntry(url: string): void {
  entryUrl = url;
}

function buffersIn(value: unknown, found = new Set<ArrayBuffer>()): Set<ArrayBuffer> {
  if (value instanceof ArrayBuffer) found.add(value);
  else if (ArrayBuffer.isView(value)) found.add(value.buffer as ArrayBuffer);
  else if (typeof value === "object" && value) Object.values(value).forEach((part) => buffersIn(part, found));
  return found;
}

export class Thread<Calls extends Service<Calls>> implements Disposable {
  readonly #worker: Worker;
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  #nextId = 0;
  #death?: Error;

  /** `role` picks the service in main.ts. */
  constructor(role: string, permissions: Deno.PermissionOptions) {
    this.#worker = new Worker(entryUrl, { type: "module", name: role, deno: { permissions } });
    this.#worker.onmessage = ({ data: { id, value, failure } }: MessageEvent<Reply>): void => {
      const call = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (!failure) return call?.resolve(value);
      const error = new (KNOWN_ERRORS[failure.name] ?? Error)(failure.message);
      call?.reject(Object.assign(error, { stack: failure.stack }));
    };
    this.#worker.onerror = (event: ErrorEvent): void => {
      event.preventDefault();
      this.#end(new Error(`a worker died (${event.message}); run the command again`));
    };
  }

  call<Name extends keyof Calls & string>(
    name: Name,
    argument: Parameters<Calls[Name]>[0],
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    if (this.#death) return Promise.reject(this.#death);
    const call = Promise.withResolvers<unknown>();
    const id = this.#nextId++;
    this.#waiting.set(id, call);
    this.#worker.postMessage({ id, name, argument } satisfies Request, [...buffersIn(argument)]);
    return call.promise as Promise<Awaited<ReturnType<Calls[Name]>>>;
  }

  get alive(): boolean {
    return !this.#death;
  }

  #end(reason: Error): void {
    this.#death ??= reason;
    this.#worker.terminate();
    for (const call of this.#waiting.values()) call.reject(reason);
    this.#waiting.clear();
  }

  [Symbol.dispose](): void {
    this.#end(new Error("the worker was stopped"));
  }
}

/** Answers calls from the parent thread. It listens at once, so that no call is lost while the service loads. */
export function serve(loading: Promise<object>): void {
  const parent = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
  parent.onmessage = async ({ data: { id, name, argument } }: MessageEvent<Request>): Promise<void> => {
    try {
      const service = await loading as Record<string, (argument: unknown) => unknown>;
      const value = await service[name](argument);
      parent.postMessage({ id, value } satisfies Reply, [...buffersIn(value)]);
    } catch (thrown) {
      const { name, message, stack } = thrown instanceof Error ? thrown : new Error(String(thrown));
      parent.postMessage({ id, failure: { name, message, stack } } satisfies Reply);
    }
  };
}
