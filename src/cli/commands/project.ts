import path from 'node:path';
import { count } from '../../report/words.js';
import { EXIT, type Invocation } from '../invocation.js';
import { optionsFor, withStack } from '../with-stack.js';

const short = (file: string) => path.relative('.', file);

export async function lockCommand(call: Invocation): Promise<number> {
  const { lock } = await import('../../engine/lock.js');
  const { files, pinned } = await lock(await optionsFor(call));
  call.terminal.table(pinned.map(({ name, version = '-', digest }) => [name, version, digest]));
  call.terminal.say(`Pinned ${count(pinned.length, 'source')} in ${files.map(short).join(', ')}.`);
  return EXIT.done;
}

export async function typesCommand(call: Invocation): Promise<number> {
  const { writeTypes } = await import('../../engine/write-types.js');
  return withStack(call, async (stack) => {
    const { file, charts, crds, problems } = await writeTypes(stack, { fromCluster: call.flags['from-cluster'] });
    call.terminal.problems(problems);
    call.terminal.say(`Wrote the types of ${count(charts, 'chart')} and ${count(crds, 'CRD')} to ${short(file)}.`);
    return EXIT.done;
  });
}

export async function initCommand({ terminal }: Invocation): Promise<number> {
  const { created, kept, helmfile } = (await import('../../engine/init.js')).initStack({ cwd: '.' });
  for (const file of created) terminal.say(`Wrote ${short(file)}.`);
  for (const file of kept) terminal.alert(`Left ${short(file)} as it is.`);
  if (helmfile) terminal.say(`The stack wraps ${short(helmfile)}, which helmfile can still use.`);
  if (created.length === 0) return EXIT.failed;
  terminal.say('Next: `keelson plan`.');
  return EXIT.done;
}
