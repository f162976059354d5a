// Masks both sides of a changed text. The old side is the hard part: keelson often no longer knows the old secret, and
// can recognize it only because the new secret is in the same position.

import { isSecretLikeName } from '../core/model/secret-names.js';
import { diffLines } from '../core/text/line-diff.js';
import { HIDDEN, HIDDEN_CHANGED, hideSpans, type Span } from './spans.js';

interface Line {
  text: string;
  secrets: Span[];
}

interface MaskedLines {
  before: string[];
  after: string[];
  /** The old secrets whose start and end are certain, each with the text before it on its line. */
  replaced: [lead: string, secret: string][];
}

/** A line's key, up to and including its `:` or `=`. */
const LEAD = /^[\s"'-]{0,80}[\w.-]{1,80}["']?\s?[:=]\s?/;

export function splitLines(text: string, spans: Span[]): Line[] {
  let offset = 0;
  let next = 0;
  return text.split('\n').map((line) => {
    const secrets: Span[] = [];
    const lineEnd = offset + line.length;
    for (let span = spans[next]; span && span.start < lineEnd; span = spans[++next]) {
      const start = span.start < offset ? line.length - line.trimStart().length : span.start - offset;
      const end = Math.min(span.end, lineEnd) - offset;
      if (end > start) secrets.push({ start, end });
      if (span.end > lineEnd) break;
    }
    offset = lineEnd + 1;
    return { text: line, secrets };
  });
}

export function maskChangedLines(before: Line[], after: Line[]): MaskedLines {
  const blocks = pairUp(before, after);
  const changes = blocks.filter((block) => !block.isSame);
  const carriedOver = new Set(changes.flatMap(({ old }) => old.filter(hasSecret).map(fingerprint)));
  const isFresh = (line: Line) => hasSecret(line) && !carriedOver.has(fingerprint(line));
  const freshByLead = byLead(changes.flatMap(({ now }) => now.filter(isFresh)));
  const explainedLeads = new Set(changes.flatMap(({ now }) => now.filter((line) => !isFresh(line)).map(leadOf)));
  const masked: MaskedLines = { before: [], after: [], replaced: [] };

  for (const [index, { isSame, old, now }] of blocks.entries()) {
    if (isSame) {
      for (const [at, line] of now.entries()) {
        const shown = hide(hasSecret(line) ? line : (old[at] ?? line));
        masked.before.push(shown);
        masked.after.push(shown);
      }
      continue;
    }
    // A line that is removed next to a line of a multi-line secret was probably part of that secret.
    const neighbours = [blocks[index - 1]?.now.at(-1), blocks[index + 1]?.now[0]];
    const isAtSecret = now.some(isFresh) || neighbours.some((line) => line && hide(line).trim() === HIDDEN);
    const nearby = byLead(now.filter(isFresh));
    const shownBefore = old.map((line) => {
      const lead = leadOf(line);
      if (line.text.trim() === '') return line.text;
      const successor = nearby.get(lead);
      if (successor) return hideLike(line, successor, masked.replaced);
      // The line may have moved, too.
      const faraway = freshByLead.get(lead);
      if (faraway && (lead !== '' || hasSameFrame(line, faraway))) return hideLike(line, faraway, []);
      const isSuspect = isAtSecret || (freshByLead.size > 0 && isSecretLikeName(lead));
      return isSuspect && (lead === '' || !explainedLeads.has(lead)) ? indentOf(line) + HIDDEN : hide(line);
    });
    const lookalikes = new Set(shownBefore);
    for (const line of shownBefore) masked.before.push(line);
    for (const line of now) {
      const differs = (old.length > 0 && isFresh(line)) || lookalikes.has(hide(line));
      masked.after.push(hide(line, differs ? HIDDEN_CHANGED : HIDDEN));
    }
  }
  return masked;
}

function pairUp(before: Line[], after: Line[]): { isSame: boolean; old: Line[]; now: Line[] }[] {
  const textOf = ({ text }: Line) => text;
  let [oldAt, nowAt] = [0, 0];
  return diffLines(before.map(textOf), after.map(textOf)).map((block) => {
    const [old, now] = 'same' in block ? [block.same, block.same] : [block.removed, block.added];
    [oldAt, nowAt] = [oldAt + old.length, nowAt + now.length];
    return {
      isSame: 'same' in block,
      old: before.slice(oldAt - old.length, oldAt),
      now: after.slice(nowAt - now.length, nowAt),
    };
  });
}

/** The text before a line's first secret, and after its last. */
function frameOf({ text, secrets }: Line): [prefix: string, suffix: string] {
  return [text.slice(0, secrets[0]?.start), text.slice(secrets.at(-1)?.end)];
}

function hasSameFrame(old: Line, now: Line): boolean {
  const [prefix, suffix] = frameOf(now);
  return old.text.startsWith(prefix) && old.text.slice(prefix.length).endsWith(suffix);
}

/** Hides an old line, except for the text that the new line also has before and after its secrets. */
function hideLike(old: Line, now: Line, replaced: MaskedLines['replaced']): string {
  const [prefix, suffix] = frameOf(now);
  const head = old.text.startsWith(prefix) ? prefix : leadOf(old) || indentOf(old);
  const tail = old.text.slice(head.length).endsWith(suffix) ? suffix : '';
  if (prefix.trim() !== '' && now.secrets.length === 1 && hasSameFrame(old, now)) {
    replaced.push([prefix, old.text.slice(prefix.length, old.text.length - suffix.length)]);
  }
  return head + HIDDEN + tail;
}

const byLead = (lines: Line[]) => new Map(lines.map((line) => [leadOf(line), line]));
const hasSecret = ({ secrets }: Line) => secrets.length > 0;
const hide = ({ text, secrets }: Line, mark = HIDDEN) => hideSpans(text, secrets, mark);
const indentOf = ({ text }: Line) => text.slice(0, text.length - text.trimStart().length);

function leadOf({ text, secrets }: Line): string {
  return LEAD.exec(text.slice(0, secrets[0]?.start))?.[0] ?? '';
}

/** The same for two lines that hold the same secrets under the same key. */
function fingerprint(line: Line): string {
  return [leadOf(line), ...line.secrets.map(({ start, end }) => line.text.slice(start, end))].join('\n');
}
