import { KeelsonError } from '../../core/errors.js';
import { getOwn } from '../../core/json.js';
import { COMMANDS, type Command, flagsOf, namesOf } from '../command-table.js';
import { type FlagName, flagNamed } from '../flags.js';
import { EXIT, type Invocation } from '../invocation.js';

const SCRIPTS: Record<string, () => string> = {
  bash: bashScript,
  zsh: () => `autoload -U +X compinit bashcompinit && compinit && bashcompinit\n${bashScript()}`,
  fish: fishScript,
};

export async function completionCommand({ args: [shell = ''], terminal }: Invocation): Promise<number> {
  const script = getOwn(SCRIPTS, shell);
  if (!script) {
    const hint = `choose one of: ${Object.keys(SCRIPTS).join(', ')}`;
    throw new KeelsonError('bad-argument', `there is no completion for the shell "${shell}"`, { hint });
  }
  terminal.result(script());
  return EXIT.done;
}

function offeredFlags(command: Command): FlagName[] {
  return flagsOf(command).filter((name) => flagNamed(name).help !== undefined);
}

/** The fixed words among a command's arguments, such as `up` and `down`. */
function offeredWords({ usage = '' }: Command): string[] {
  return usage.match(/\b[a-z]+\b/g) ?? [];
}

function bashScript(): string {
  const cases = COMMANDS.map((command) => {
    const flags = offeredFlags(command).map((name) => `--${name}`);
    return `      ${namesOf(command).join('|')}) offered='${offeredWords(command).join(' ')}' flags='${flags.join(' ')}'; break ;;`;
  });
  const choices = [...new Set(COMMANDS.flatMap(offeredFlags))].flatMap((name) => {
    const { choices: values } = flagNamed(name);
    return values ? [`    --${name}) offered='${values.join(' ')}' ;;`] : [];
  });
  return `_keelson() {
  local current="\${COMP_WORDS[COMP_CWORD]}" offered='${COMMANDS.flatMap(namesOf).join(' ')}' flags='--help --version' word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$word" in
${cases.join('\n')}
    esac
  done
  case "\${COMP_WORDS[COMP_CWORD-1]}" in
${choices.join('\n')}
  esac
  [[ "$current" == -* ]] && offered="$flags"
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _keelson keelson
`;
}

function fishScript(): string {
  const quote = (text: string) => `'${text.replace(/[\\']/g, '\\$&')}'`;
  const lines = COMMANDS.flatMap((command) => {
    const within = `complete -c keelson -n '__fish_seen_subcommand_from ${namesOf(command).join(' ')}'`;
    const words = offeredWords(command);
    return [
      `complete -c keelson -f -n __fish_use_subcommand -a ${quote(namesOf(command).join(' '))} -d ${quote(command.summary)}`,
      ...(words.length > 0 ? [`${within} -f -a ${quote(words.join(' '))}`] : []),
      ...offeredFlags(command).map((name) => {
        const { kind, short, choices, help = '' } = flagNamed(name);
        const value = choices ? ` -x -a ${quote(choices.join(' '))}` : kind === 'value' || kind === 'list' ? ' -r' : '';
        return `${within} -l ${name}${short ? ` -s ${short}` : ''}${value} -d ${quote(help)}`;
      }),
    ];
  });
  return `${lines.join('\n')}\n`;
}
