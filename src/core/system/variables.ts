// Reads environment variables as Helm and helmfile do. To them, a value that they cannot read is unset.

export function switchOf(text = ''): boolean | undefined {
  if (/^(1|t|true)$/i.test(text.trim())) return true;
  return /^(0|f|false)$/i.test(text.trim()) ? false : undefined;
}

export function integerOf(text = ''): number | undefined {
  return /^[+-]?\d{1,15}$/.test(text.trim()) ? Number(text) : undefined;
}

/** helmfile's safety switches, by what they forbid. */
const SAFETY_SWITCHES = {
  hooks: ['HELMFILE_DISABLE_HOOKS'],
  functions: ['HELMFILE_DISABLE_INSECURE_FEATURES', 'HELMFILE_DISABLE_INSECURE_TEMPLATE_FUNCTIONS'],
  'remote files': ['HELMFILE_DISABLE_INSECURE_FEATURES'],
};

/** The name of the variable that forbids it, if one does. */
export function switchForbidding(what: keyof typeof SAFETY_SWITCHES): string | undefined {
  return SAFETY_SWITCHES[what].find((name) => switchOf(process.env[name]));
}
