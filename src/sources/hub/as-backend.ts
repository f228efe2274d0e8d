// The Hub's client takes any worker for a browser's, and then hashes in WebAssembly at a fraction of the speed.
// It decides by the name of `self.constructor` as it loads, so this module must be imported before it.
Object.defineProperty(self, "constructor", { value: Object, configurable: true });
