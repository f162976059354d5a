interface Branch<T> {
  /** The characters that lead here from the branch above. */
  label: string;
  payload?: T;
  next?: Map<number, Branch<T>>;
}

/** A radix tree: finding the patterns that start at a place costs the same for ten patterns as for a million. */
export class PatternTree<T> {
  readonly #root: Branch<T> = { label: '' };

  /** `choose` gets the payload that the pattern has so far, and gives the one it is to have. */
  add(pattern: string, choose: (earlier: T | undefined) => T): void {
    let branch = this.#root;
    for (let at = 0; at < pattern.length; at += branch.label.length) {
      branch.next ??= new Map();
      const first = pattern.charCodeAt(at);
      let child = branch.next.get(first) ?? { label: pattern.slice(at) };
      if (!pattern.startsWith(child.label, at)) {
        let shared = 1;
        while (child.label[shared] === pattern[at + shared]) shared++;
        const rest = { ...child, label: child.label.slice(shared) };
        child = { label: child.label.slice(0, shared), next: new Map([[rest.label.charCodeAt(0), rest]]) };
      }
      branch.next.set(first, child);
      branch = child;
    }
    branch.payload = choose(branch.payload);
  }

  /** Calls `found` for each pattern that starts at `start`, the shortest first. */
  match(text: string, start: number, found: (payload: T, end: number) => void): void {
    let at = start;
    let branch = this.#root.next?.get(text.charCodeAt(at));
    while (branch && text.startsWith(branch.label, at)) {
      at += branch.label.length;
      if (branch.payload !== undefined) found(branch.payload, at);
      branch = branch.next?.get(text.charCodeAt(at));
    }
  }
}
