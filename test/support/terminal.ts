import { spawn } from 'node:child_process';
import path from 'node:path';
import { eventually, kubeconfig } from './cluster.js';
import { bundleFolder } from './keelson.js';
import { tempFolder } from './temp.js';

/** Starts the bundled command on a pseudo-terminal, which util-linux's `script` provides. `args` are plain words. */
export function startOnTerminal(args: string[], { cwd }: { cwd: string }) {
  const env = {
    PATH: process.env.PATH,
    HOME: tempFolder(),
    KUBECONFIG: kubeconfig,
    TERM: 'xterm',
    NO_COLOR: '1',
    NODE: process.execPath,
    KEELSON: path.join(bundleFolder(), 'keelson.js'),
  };
  const command = `stty cols 120 rows 40; "$NODE" "$KEELSON" ${args.join(' ')}`;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], { cwd, env });
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    output += chunk;
  });
  return {
    /** All that was printed, control sequences included. */
    output: () => output,
    type: (text: string) => child.stdin.write(text),
    waitFor: (pattern: RegExp) => eventually(() => output).toMatch(pattern),
    exitCode: new Promise<number | null>((resolve, reject) => child.on('error', reject).on('close', resolve)),
  };
}
