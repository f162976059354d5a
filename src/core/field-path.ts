/** One step of a path: a map key, a list index, or a list item named by its keys. */
export type PathStep = string | number | { keys: [name: string, value: string | number | boolean][] };

const BARE_KEY = /^[A-Za-z_][\w-]*$/;
const BARE_ITEM_VALUE = /^[^\s,=[\]"]+$/;

/** A path as plans print it, such as `spec.ports[port=53,protocol=UDP]` or `metadata.labels["a.b/c"]`. */
export function formatPath(steps: readonly PathStep[]): string {
  return steps.map(formatStep).join('').replace(/^\./, '');
}

function formatStep(step: PathStep): string {
  if (typeof step === 'number') return `[${step}]`;
  if (typeof step === 'string') return BARE_KEY.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  const pairs = step.keys.map(([name, value]) => {
    const text = String(value);
    return `${name}=${BARE_ITEM_VALUE.test(text) ? text : JSON.stringify(text)}`;
  });
  return `[${pairs.join(',')}]`;
}
