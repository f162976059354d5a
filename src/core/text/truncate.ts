/** The first `length` characters, and an ellipsis if there were more. */
export function truncate(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function firstLineOf(text: string): string {
  return text.split('\n', 1).join('');
}

/** The first `limit` names, and the number of the others, as in `a, b and 3 more`. */
export function listNames(names: readonly string[], limit: number): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : '';
  return `${names.slice(0, limit).join(', ')}${more}`;
}
