export const HIDDEN = '<hidden>';
/** For a secret that differs from the one it replaces. */
export const HIDDEN_CHANGED = '<hidden, changed>';

/** A stretch of a text that must not be shown. */
export interface Span {
  start: number;
  end: number;
}

/** Sorted, with those that touch or overlap joined. */
export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** `spans` must be merged. */
export function hideSpans(text: string, spans: Span[], mark = HIDDEN): string {
  let shown = '';
  let at = 0;
  for (const { start, end } of spans) {
    shown += text.slice(at, start) + mark;
    at = end;
  }
  return shown + text.slice(at);
}

/** Turns every run of white space into one space, so that a secret is found even if it is indented or folded. */
export function squeeze(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, ' ');
}

/** Turns spans of `squeeze(text)` into spans of `text`. */
export function unsqueezeSpans<T extends Span>(text: string, spans: T[]): T[] {
  if (spans.length === 0) return spans;
  const runs = text.matchAll(/\s{2,}/g);
  let run = runs.next().value;
  let dropped = 0;
  const restored = new Map<number, number>();
  for (const index of spans.flatMap(({ start, end }) => [start, end]).sort((a, b) => a - b)) {
    for (; run && run.index < index + dropped; run = runs.next().value) dropped += run[0].length - 1;
    restored.set(index, index + dropped);
  }
  return spans.map((span) => ({ ...span, start: restored.get(span.start) ?? 0, end: restored.get(span.end) ?? 0 }));
}
