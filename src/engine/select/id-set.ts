/** A set of ids. It is split by last letter, because one `Set` holds no more than 2^24. */
export class IdSet implements Iterable<string> {
  readonly #parts = new Map<string, Set<string>>();

  has(id: string): boolean {
    return this.#parts.get(id.slice(-1))?.has(id) ?? false;
  }

  add(id: string): void {
    const part = this.#parts.get(id.slice(-1)) ?? new Set();
    this.#parts.set(id.slice(-1), part.add(id));
  }

  *[Symbol.iterator](): Iterator<string> {
    for (const part of this.#parts.values()) yield* part;
  }
}
