/** The first `length` characters, and an ellipsis if there were more. */
export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function firstLineOf(text: string): string {
  return text.split('\n', 1).join('');
}
