// What the Tab key offers. All shells share this code, and it uses the same parser as the real command line.
import { COMMANDS, type Command, commandNamed, flagsOf, namesOf } from './command-table.js';
import { PLAN_FORMATS } from './flag-readers.js';
import { FLAGS, type FlagName, flagNamed } from './flags.js';
import { splitCommandLine } from './parse.js';

type Offer = [word: string, description?: string];

/** The completions of the last of `words`. Each is one line, with a tab between the word and its description. */
export function formatOffers(words: string[]): string {
  const current = words.at(-1) ?? '';
  return offersFor(current, words.slice(0, -1))
    .filter(([word]) => word.startsWith(current))
    .map((offer) => `${offer.join('\t')}\n`)
    .join('');
}

function offersFor(current: string, earlier: string[]): Offer[] {
  const { tokens, positionals } = splitCommandLine(earlier);
  if (tokens.some(({ kind }) => kind === 'option-terminator')) return [];
  const [name, ...args] = positionals.slice(positionals[0] === 'help' ? 1 : 0);
  const command = name === undefined ? undefined : commandNamed(name);

  const last = tokens.at(-1);
  if (last?.kind === 'option' && last.value === undefined && needsValue(last.name)) {
    return valuesOf(last.name as FlagName, command).map((value) => [value]);
  }
  const [, joined = ''] = /^--([^=]+)=/.exec(current) ?? [];
  if (needsValue(joined) || joined === 'dry-run')
    return valuesOf(joined as FlagName, command).map((value) => [`--${joined}=${value}`]);
  if (current.startsWith('-')) return flagOffers(command ? [command] : COMMANDS);
  if (name === undefined) return COMMANDS.flatMap((one) => namesOf(one).map((word): Offer => [word, one.summary]));
  // The fixed words among the arguments, such as `up` and `down`, are the ones in lower case.
  return args.length > 0 ? [] : (command?.usage?.match(/\b[a-z]+\b/g) ?? []).map((word) => [word]);
}

function needsValue(name: string): boolean {
  return Object.hasOwn(FLAGS, name) && ['value', 'list'].includes(flagNamed(name as FlagName).kind);
}

function valuesOf(flag: FlagName, command: Command | undefined): readonly string[] {
  if (flag !== 'output') return flagNamed(flag).choices ?? [];
  if (command?.name === 'print-env') return ['yaml', 'json'];
  const showsPlan = !command || flagsOf(command).includes('detailed-exitcode');
  return showsPlan ? PLAN_FORMATS : ['text', 'json'];
}

function flagOffers(commands: Command[]): Offer[] {
  return [...new Set(commands.flatMap(flagsOf))].flatMap((name): Offer[] => {
    const { help } = flagNamed(name);
    return help === undefined ? [] : [[`--${name}`, help]];
  });
}
