/** Lets jobs start, in order, as far as their memory fits. A job on its own always starts. */
export class MemoryGate {
  #used = 0;
  #line: Promise<unknown> = Promise.resolve();
  #freed = Promise.withResolvers<void>();

  constructor(readonly capacity: number) {}

  enter(bytes: number): Promise<Disposable> {
    const turn = this.#line.then(async (): Promise<Disposable> => {
      while (this.#used > 0 && this.#used + bytes > this.capacity) await this.#freed.promise;
      this.#used += bytes;
      return {
        [Symbol.dispose]: (): void => {
          this.#used -= bytes;
          this.#freed.resolve();
          this.#freed = Promise.withResolvers();
        },
      };
    });
    this.#line = turn;
    return turn;
  }
}
