const FLUSH_MS = 1000;

/** Sends a file to the disk while `work` writes it, so that the sync at its end has little left to do. */
export async function whileFlushing(path: string, work: () => Promise<void>): Promise<void> {
  using file = await Deno.open(path, { write: true });
  let flushing: Promise<unknown> | undefined;
  let failure: unknown;
  const timer = setInterval(() => {
    flushing ??= file.syncData().catch((error) => failure ??= error).finally(() => flushing = undefined);
  }, FLUSH_MS);
  try {
    await work();
  } finally {
    clearInterval(timer);
    await flushing;
  }
  if (failure) throw failure;
}
