/** A broken promise. Two with the same `message` count as one fault while a sequence is made smaller. */
export class WrongResult extends Error {
  constructor(
    message: string,
    readonly detail: string,
  ) {
    super(message);
  }
}
