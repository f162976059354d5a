/** Remembers what `make` gave for each text, forgetting the oldest once the texts exceed `maxCharacters`. */
export class TextMemo<T> {
  private readonly known = new Map<string, T>();
  private characters = 0;

  constructor(private readonly maxCharacters = 16 * 1024 * 1024) {}

  get(text: string, make: () => T): T {
    const found = this.known.get(text);
    if (found !== undefined) return found;
    const made = make();
    this.known.set(text, made);
    this.characters += text.length;
    for (const oldest of this.known.keys()) {
      if (this.characters <= this.maxCharacters) break;
      this.known.delete(oldest);
      this.characters -= oldest.length;
    }
    return made;
  }
}
