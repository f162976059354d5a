/** Under these keys charts usually accept any map, even if their defaults list some keys. */
const FREE_FORM_KEY = new RegExp(
  [
    '^(global|env|data|files|args|params|parameters|settings|options|spec|selector|requests|limits|lifecycle)$',
    '(labels|annotations|selector|affinity|resources|securitycontext|probe|strategy|config|configuration|envvars|env)$',
    '^extra',
  ].join('|'),
  'i',
);

/** Keys such as `app.kubernetes.io/name`, `LOG_LEVEL` and `8080` are data, not options. */
const DATA_KEY = /[./ ]|^[A-Z\d_]+$/;

/** Whether a map in a chart's values takes keys beyond those shown. */
export function isFreeForm(key: string, members: string[]): boolean {
  // The top level, whose key is empty, is never free-form, even if it has a key such as `grafana.ini`.
  return key !== '' && (FREE_FORM_KEY.test(key) || members.some((member) => DATA_KEY.test(member)));
}

/** Whether a value may be a number or a string, whichever its default is. */
export function isNumberOrString(key: string): boolean {
  return /(port|tag|version|cpu|memory|size|timeout|interval|unavailable|available|surge|limit|ttl)$/i.test(key);
}
