import { formatColumns } from '../core/text/columns.js';
import { COMMANDS, type Command, namesOf } from './command-table.js';
import { GENERAL_FLAGS } from './flag-groups.js';
import { type FlagName, flagNamed } from './flags.js';

export function formatOverview(): string {
  return [
    'keelson deploys many releases to Kubernetes, and shows beforehand exactly what will change.\n',
    'Usage: keelson COMMAND [FLAGS]\n',
    section(
      'Commands',
      COMMANDS.map((command) => [namesOf(command).join(', '), command.summary]),
    ),
    'Exit codes: 0 done; 1 failed or blocked; 2 changes, with --detailed-exitcode; 3 no release matched.',
    '`keelson COMMAND --help` lists its flags, which may come before or after the command.\n',
  ].join('\n');
}

export function formatHelp({ name, usage, summary, flags }: Command): string {
  const groups = Object.entries({ ...flags, General: GENERAL_FLAGS });
  return [
    `Usage: keelson ${[name, usage, '[FLAGS]'].filter(Boolean).join(' ')}\n`,
    `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.\n`,
    ...groups.map(([heading, names]) => section(heading, names.flatMap(describeFlag))),
  ].join('\n');
}

export function spellFlag(name: FlagName): string {
  const { kind, short, argument } = flagNamed(name);
  const tail = kind === 'consent' || kind === 'mode' ? `[=${argument}]` : argument === undefined ? '' : ` ${argument}`;
  return `${short === undefined ? '' : `-${short}, `}--${name}${tail}`;
}

function describeFlag(name: FlagName): string[][] {
  const { help } = flagNamed(name);
  return help === undefined ? [] : [[spellFlag(name), help]];
}

function section(heading: string, rows: string[][]): string {
  const indented = rows.map((row) => ['', ...row]);
  return `${heading}:\n${formatColumns(indented, '  ')}`;
}
