import { getOwn } from '../../core/data/json.js';
import { KeelsonError } from '../../core/errors.js';
import { COMPLETE, EXIT, type Invocation } from '../invocation.js';

// Each script passes the words before the cursor to keelson, and offers file names if keelson offers nothing.

// We cannot use COMP_WORDS, since Bash also splits it at `=` and `:`. Bash replaces only the text after an `=`.
const BASH = `_keelson() {
  local line="\${COMP_LINE:0:COMP_POINT}" words offer rest
  read -ra words <<< "$line"
  [[ "$line" == *[[:space:]] ]] && words+=('')
  COMPREPLY=()
  while read -r offer rest; do
    [[ "$COMP_WORDBREAKS" == *=* ]] && offer="\${offer#*=}"
    COMPREPLY+=("$offer")
  done < <(keelson ${COMPLETE} "\${words[@]:1}" 2>/dev/null)
}
complete -o default -F _keelson keelson
`;

// This script works when it is sourced, and when it is saved as `_keelson` in a folder of $fpath.
const ZSH = `#compdef keelson
_keelson() {
  local -a offers
  offers=(\${(f)"$(keelson ${COMPLETE} "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if (( $#offers )); then
    offers=("\${(@)offers/$'\\t'/:}")
    _describe keelson offers
  else
    compset -P '--[^=]#='
    _files
  fi
}
if [[ "\${funcstack[1]}" == _keelson ]]; then
  _keelson "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _keelson keelson
fi
`;

const FISH = `function __keelson_ask
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -g __keelson_offers (keelson ${COMPLETE} $words[2..] "$current" 2>/dev/null)
    set -q __keelson_offers[1]
end
complete -c keelson -e
complete -c keelson -n __keelson_ask -f -a '$__keelson_offers'
`;

const SCRIPTS: Record<string, string> = { bash: BASH, zsh: ZSH, fish: FISH };

export async function completionCommand({ args: [shell = ''], terminal }: Invocation): Promise<number> {
  const script = getOwn(SCRIPTS, shell);
  if (!script) {
    const hint = `choose one of: ${Object.keys(SCRIPTS).join(', ')}`;
    throw new KeelsonError('bad-argument', `there is no completion for the shell "${shell}"`, { hint });
  }
  terminal.result(script);
  return EXIT.done;
}
