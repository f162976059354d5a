import type { ReleaseSettings } from '../../core/model/settings.js';
import { secondsOf } from '../../core/text/units.js';
import { SET_FLAGS } from '../../stack/layer-order.js';
import type { SetFlag } from '../../stack/model.js';

/** The effect that a list of Helm's arguments has in keelson. */
export interface HelmFlags {
  settings: Partial<ReleaseSettings>;
  sets: { flag: SetFlag; expression: string }[];
  valuesFiles: string[];
  kubeContext?: string;
  kubeVersion?: string;
  apiVersions: string[];
  enableDns?: boolean;
  /** Only `template` uses this and `skipTests`. */
  includeCRDs?: boolean;
  skipTests?: boolean;
  /** Flags that make no difference here. Their values are left out, since they may be secrets. */
  ignored: string[];
  /** Flags that would change the outcome, and that we cannot follow. */
  refused: string[];
}

type Switch = {
  [Key in keyof ReleaseSettings]: ReleaseSettings[Key] extends boolean ? Key : never;
}[keyof ReleaseSettings];

const SWITCHES = new Map<string, Switch>([
  ['--wait', 'wait'],
  ['--wait-for-jobs', 'waitForJobs'],
  ['--atomic', 'atomic'],
  ['--rollback-on-failure', 'atomic'],
  ['--cleanup-on-fail', 'cleanupOnFail'],
  ['--create-namespace', 'createNamespace'],
  ['--force', 'allowReplace'],
  ['--force-replace', 'allowReplace'],
  ['--take-ownership', 'takeOwnership'],
  ['--no-hooks', 'skipHooks'],
  ['--skip-crds', 'skipCRDs'],
  ['--skip-schema-validation', 'skipSchemaValidation'],
  ['--disable-validation', 'allowUnknownKinds'],
]);

const GO_BOOLEANS = new Map([
  ...['1', 't', 'T', 'true', 'True', 'TRUE'].map((word) => [word, true] as const),
  ...['0', 'f', 'F', 'false', 'False', 'FALSE'].map((word) => [word, false] as const),
]);

const HARMLESS = new Set(
  `--debug --install --hide-notes --render-subchart-notes --dependency-update --skip-refresh --force-conflicts
  --server-side --disable-openapi-validation --validate --burst-limit --qps --color --no-color --context --output
  --three-way-merge --normalize-manifests --suppress --suppress-secrets --suppress-output-line-regex
  --strip-trailing-cr --allow-unreleased --include-tests --find-renames`.split(/\s+/),
);

/** Reads arguments for Helm, such as `helmDefaults.args`. As in helmfile, one item may hold several arguments. */
export function readHelmFlags(args: readonly string[]): HelmFlags {
  const flags: HelmFlags = { settings: {}, sets: [], valuesFiles: [], apiVersions: [], ignored: [], refused: [] };
  const words = args.flatMap((argument) => argument.split(/\s+/)).filter(Boolean);
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, joined] = /^(-[^=]+)(?:=(.*))?$/.exec(word) ?? [];
    const value = joined ?? (words[0]?.startsWith('-') ? undefined : words.shift());
    if (name === undefined) flags.refused.push('an argument that is not a flag');
    else if (HARMLESS.has(name)) flags.ignored.push(name);
    else if (!follow(flags, name, value)) flags.refused.push(name);
  }
  return flags;
}

function follow(flags: HelmFlags, name: string, value: string | undefined): boolean {
  const isOn = value === undefined ? true : GO_BOOLEANS.get(value);
  if (isOn !== undefined && followSwitch(flags, name, isOn)) return true;
  return value !== undefined && followOption(flags, name, value);
}

function followSwitch(flags: HelmFlags, name: string, isOn: boolean): boolean {
  const { settings } = flags;
  const setting = SWITCHES.get(name);
  if (setting) settings[setting] = isOn;
  else if (name === '--include-crds') flags.includeCRDs = isOn;
  else if (name === '--enable-dns') flags.enableDns = isOn;
  else if (name === '--skip-tests') flags.skipTests = isOn;
  else if (name === '--reuse-values') settings.reuseValues = isOn;
  else if (name === '--reset-then-reuse-values') settings.reuseValues ||= isOn && 'new-defaults';
  else if (name !== '--reset-values') return false;
  else if (isOn) settings.reuseValues = false;
  return true;
}

function followOption(flags: HelmFlags, name: string, value: string): boolean {
  const { settings } = flags;
  const setFlag = SET_FLAGS.find((flag) => `--${flag}` === name);
  if (name === '--wait' && /^(watcher|legacy|hookOnly)$/.test(value)) settings.wait = value !== 'hookOnly';
  else if (setFlag) flags.sets.push({ flag: setFlag, expression: value });
  else if (name === '--values' || name === '-f') flags.valuesFiles.push(...value.split(','));
  else if (name === '--kube-context') flags.kubeContext = value;
  else if (name === '--kube-version') flags.kubeVersion = value;
  else if (name === '--api-versions' || name === '-a') flags.apiVersions.push(...value.split(','));
  else if (name === '--description') settings.description = value;
  else if (name === '--history-max' && /^\d+$/.test(value)) settings.historyMax = Number(value);
  else if (name === '--timeout' && /^(\d+|([\d.]+(h|ms|m|s))+)$/.test(value))
    settings.timeout = Math.ceil(secondsOf(value));
  else if (name === '--cascade' && (value === 'background' || value === 'foreground' || value === 'orphan'))
    settings.cascade = value;
  else return false;
  return true;
}
