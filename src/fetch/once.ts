/** Does the work for each key once, however many ask for it, and whenever they do. */
export class Once<T> {
  private readonly started = new Map<string, Promise<T>>();

  get(key: string, work: () => Promise<T>): Promise<T> {
    const result = this.started.get(key) ?? work();
    this.started.set(key, result);
    return result;
  }

  all(): Promise<T[]> {
    return Promise.all(this.started.values());
  }
}
