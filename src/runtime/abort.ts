/** Calls `listener` when the signal aborts, until the result is disposed of. */
export function onAbort(signal: AbortSignal, listener: () => void): Disposable {
  signal.addEventListener("abort", listener);
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

/** Waits for work that may not heed the signal, such as a library's, but no longer than until it aborts. */
export async function untilAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  const aborted = Promise.withResolvers<never>();
  using _listener = onAbort(signal, () => aborted.reject(signal.reason));
  if (signal.aborted) aborted.reject(signal.reason);
  return await Promise.race([work, aborted.promise]);
}
