/** Speaks `vals eval -f -` for the echo and file backends, which helmfile has built in. */
export const VALS = `#!${process.execPath}
const fs = require('node:fs');
if (process.argv.slice(2).join(' ') !== 'eval -f -') process.exit(2);
fs.appendFileSync(__dirname + '/calls', 'x');
const value = (_, backend, rest) => (backend === 'echo' ? rest : fs.readFileSync(rest, 'utf8'));
process.stdout.write(fs.readFileSync(0, 'utf8').replace(/ref\\+(echo|file):\\/\\/([^+\\s]+)\\+?/g, value));
`;
