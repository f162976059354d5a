import { createLogUpdate } from 'log-update';
import type { ActivityView } from './activity.js';
import type { Terminal } from './terminal.js';

const FRAME_MS = 100;
const MAX_ROWS = 12;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

/** Keeps one line for each activity at the bottom of the screen. */
export function createLiveView(terminal: Terminal): ActivityView {
  const screen = createLogUpdate(process.stderr, { showCursor: true });
  const activities = new Map<string, { label: string; text: string; since: number }>();
  let timer: NodeJS.Timeout | undefined;
  let frame = 0;

  function draw(): void {
    if (terminal.isAsking) return;
    const width = (process.stderr.columns || 80) - 3;
    const mark = terminal.paint.path(SPINNER.charAt(frame++ % SPINNER.length));
    const rows = [...activities.values()].slice(0, MAX_ROWS).map(({ label, text, since }) => {
      const seconds = Math.floor((Date.now() - since) / 1000);
      return `${mark} ${`${label}${seconds > 0 ? ` (${seconds}s)` : ''}: ${text}`.slice(0, width)}`;
    });
    const more = activities.size - rows.length;
    screen([...rows, ...(more > 0 ? [terminal.paint.quiet(`  and ${more} more`)] : [])].join('\n'));
  }

  // Drawing waits for the next event, so that it never paints over other output.
  function clear(): void {
    if (timer === undefined) return;
    clearInterval(timer);
    timer = undefined;
    screen.clear();
  }

  terminal.overlay = { clear };
  return {
    show({ key, label }, text) {
      activities.set(key, { label, text, since: activities.get(key)?.since ?? Date.now() });
      timer ??= setInterval(draw, FRAME_MS).unref();
    },
    end({ key }) {
      activities.delete(key);
      if (activities.size === 0) clear();
    },
  };
}
