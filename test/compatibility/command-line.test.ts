import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { COMMANDS, flagsOf, namesOf } from '../../src/cli/command-table.js';
import { GENERAL_FLAGS } from '../../src/cli/flag-groups.js';
import { FLAGS } from '../../src/cli/flags.js';
import { spellFlag } from '../../src/cli/help.js';
import { EXIT } from '../../src/cli/invocation.js';

// Scripts depend on every line of this snapshot. Lines may be added to it, and none changed or removed.
test('commands, flags and exit codes stay', async () => {
  const lines = [
    ...Object.entries(EXIT).map(([meaning, code]) => `exit ${code} ${meaning}`),
    ...Object.entries(FLAGS).map(([name, { kind }]) => `flag ${spellFlag(name)} (${kind})`),
    ...COMMANDS.map(
      (command) => `command ${namesOf(command).join(', ')} ${command.usage ?? ''}\n  ${flagsOf(command).join(' ')}`,
    ),
  ];
  await expect(`${lines.map((line) => line.replace(' \n', '\n')).join('\n')}\n`).toMatchFileSnapshot(
    './command-line.txt',
  );
});

test('the manual has every command and every flag', () => {
  const page = readFileSync(new URL('../../docs/command-line.md', import.meta.url), 'utf8');
  const mentioned = new Set(page.match(/(?<=`|\s)(--[\w-]+|[a-z][a-z-]+)(?=[`\s[=])/g));
  const flags = [...Object.keys(FLAGS), ...GENERAL_FLAGS].map((name) => `--${name}`);
  expect([...COMMANDS.flatMap(namesOf), ...flags].filter((word) => !mentioned.has(word))).toEqual([]);
});
