// An error that nothing awaited ends a command, since it is a bug. But a library may let one loose at a stranger's bidding.

let tolerances = 0;

/** Until the result is disposed of. */
export function tolerateStrayErrors(): Disposable {
  tolerances++;
  return { [Symbol.dispose]: () => void tolerances-- };
}

export function areStrayErrorsTolerated(): boolean {
  return tolerances > 0;
}
