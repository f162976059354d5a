interface Branch<T> {
  /** The characters that lead here from the branch above. */
  label: string;
  payload?: T;
  next?: Map<number, Branch<T>>;
}

/** A radix tree. Finding the patterns that start at one position takes as long for a million patterns as for ten. */
export class PatternTree<T> {
  readonly #root: Branch<T> = { label: '' };
  /** Marks the pairs of characters that start a pattern. That rules out most positions without a search of the tree. */
  readonly #starts = new Uint8Array(128 * 128);

  /** `choose` gets the payload that the pattern has so far, and gives the one it is to have. */
  add(pattern: string, choose: (earlier: T | undefined) => T): void {
    const first = pairAt(pattern, 0);
    this.#starts.fill(1, first, first + (pattern.length === 1 ? 128 : 1));
    let branch = this.#root;
    for (let at = 0; at < pattern.length; at += branch.label.length) {
      branch.next ??= new Map();
      const code = pattern.charCodeAt(at);
      let child = branch.next.get(code) ?? { label: pattern.slice(at) };
      if (!pattern.startsWith(child.label, at)) {
        let shared = 1;
        while (child.label[shared] === pattern[at + shared]) shared++;
        const rest = { ...child, label: child.label.slice(shared) };
        child = { label: child.label.slice(0, shared), next: new Map([[rest.label.charCodeAt(0), rest]]) };
      }
      branch.next.set(code, child);
      branch = child;
    }
    branch.payload = choose(branch.payload);
  }

  /** Calls `found` for each pattern that starts at `start`, the shortest first. */
  match(text: string, start: number, found: (payload: T, end: number) => void): void {
    if (!this.#starts[pairAt(text, start)]) return;
    let at = start;
    let branch = this.#root.next?.get(text.charCodeAt(at));
    while (branch && text.startsWith(branch.label, at)) {
      at += branch.label.length;
      if (branch.payload !== undefined) found(branch.payload, at);
      branch = branch.next?.get(text.charCodeAt(at));
    }
  }
}

function pairAt(text: string, index: number): number {
  const second = index + 1 < text.length ? text.charCodeAt(index + 1) : 0;
  return ((text.charCodeAt(index) & 127) << 7) | (second & 127);
}
