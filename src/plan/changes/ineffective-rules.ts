// Warns of ignore rules that cannot do what they seem to. A field that is only absent today is no reason to warn.
import { stepsOf } from '../../core/data/field-path.js';
import type { JsonObject } from '../../core/data/json.js';
import { formatRelease } from '../../core/model/release.js';
import type { IgnoreRule } from '../../core/model/settings.js';
import type { Problem } from '../../core/problem.js';
import { nearest } from '../../core/text/suggest.js';
import { isApiError } from '../../kube/api-error.js';
import type { ClusterReader } from '../../kube/client.js';
import { isBuiltIn, isCrd, namesKind } from '../../objects/kinds.js';
import { valueAt } from '../../objects/paths.js';
import { rulesNaming } from '../merge/field-rules.js';
import { ruleSteps, valuesAt } from '../merge/rule-paths.js';
import { fieldChangesOf, isPredicted, isRendered, isWrite, type RenderedChange } from '../object-change.js';
import { type Finding, objectWarning } from '../problems.js';
import type { ReleaseChangeSet } from '../types.js';
import { canHaveField } from '../validation/schema-paths.js';
import { annotatedRules } from './ignore-annotation.js';

interface Subject {
  change: RenderedChange;
  changeSet: ReleaseChangeSet;
  reader: ClusterReader;
}

type PathCheck = (path: string, subjects: Subject[]) => Promise<boolean>;

const PATH_HINT = 'write the path as plans print it, as in spec.template.spec.containers[*].image';

/** `ofRun` are the rules of `--ignore`. Pass none unless the objects of every selected release are known. */
export async function ineffectiveRules(
  releases: { changeSet: ReleaseChangeSet; reader: ClusterReader }[],
  ofRun: readonly IgnoreRule[],
): Promise<Problem[]> {
  const subjects = releases.flatMap((one) =>
    one.changeSet.objectChanges.filter(isRendered).map((change) => ({ ...one, change })),
  );
  const canMatch = pathCheck(subjects);
  const declared = releases.flatMap(({ changeSet }) => changeSet.settings.ignore);
  const rules = new Map([...declared, ...ofRun].map((rule) => [formatRule(rule), rule]));
  const problems: Problem[] = [];
  for (const [text, rule] of rules) {
    const isOfRun = ofRun.includes(rule);
    const fault = await faultOf(rule, isOfRun, subjects, canMatch);
    if (!fault) continue;
    const message = `the ignore rule ${text} has no effect: ${fault.text}`;
    problems.push({ severity: 'warning', code: isOfRun ? 'ignored-flag' : 'ignored-key', message, hint: fault.hint });
  }
  for (const subject of subjects) {
    const { change, changeSet } = subject;
    const findings = changedKeys(change);
    for (const { path } of annotatedRules(change.desired)) {
      if (path === undefined || (await canMatch(path, [subject]))) continue;
      const text = `its ignore annotation names ${path}, but this kind has no such field`;
      findings.push({ code: 'ignored-key', text, hint: PATH_HINT });
    }
    const where = { release: formatRelease(changeSet.release), context: changeSet.context };
    problems.push(...findings.map((finding) => ({ ...objectWarning(change.ref, finding), ...where })));
  }
  return problems;
}

function formatRule({ kind, name, path, manager }: IgnoreRule): string {
  return Object.entries({ kind, name, path, manager })
    .flatMap(([member, value]) => (value === undefined ? [] : `${member}=${value}`))
    .join(',');
}

/** A rule of the stack may be meant for releases that are not in this plan, so it must be wrong for those too. */
async function faultOf(
  rule: IgnoreRule,
  isOfRun: boolean,
  subjects: Subject[],
  canMatch: PathCheck,
): Promise<Omit<Finding, 'code'> | undefined> {
  const { kind, path } = rule;
  const named = subjects.filter(({ change }) => rulesNaming(change.desired, [rule]).length > 0);
  if (named.length > 0) {
    if (path === undefined || !(isOfRun || kind) || (await canMatch(path, named))) return undefined;
    return { text: 'no object that it names can have such a field', hint: PATH_HINT };
  }
  if (!isOfRun) return undefined;
  const meant = kind && (await meantKind(kind, subjects));
  if (meant) return { text: `the cluster has no kind ${kind}`, hint: `did you mean "${meant}"?` };
  const hint = 'give the kind and the name as plans print them, but without the namespace';
  return { text: 'it matches no object of the selected releases', hint };
}

/** The kind in the plan that `kind` seems to misspell. */
async function meantKind(kind: string, subjects: Subject[]): Promise<string | undefined> {
  const objects = subjects.map(({ change }) => change.desired);
  if (objects.some((object) => namesKind(kind, object))) return undefined;
  for (const reader of new Set(subjects.map((subject) => subject.reader))) {
    if ((await reader.discover()).types.some((type) => namesKind(kind, type))) return undefined;
  }
  return nearest(kind.replace(/\..*/, ''), new Set(objects.map((object) => object.kind)));
}

/** The OpenAPI documents are large, so one is read only for a path that no object has, and then only once. */
function pathCheck(all: Subject[]): PathCheck {
  const documents = new Map<string, JsonObject | undefined>();
  const changesCrds = all.some(({ change }) => isCrd(change.desired) && isWrite(change));
  const documentFor = async ({ reader, change: { desired } }: Subject) => {
    if (changesCrds && !isBuiltIn(desired)) return undefined;
    const key = `${reader.context} ${desired.apiVersion}`;
    const withoutDocument = (error: unknown) => (isApiError(error) ? undefined : Promise.reject(error));
    if (!documents.has(key)) documents.set(key, await reader.openApi(desired.apiVersion).catch(withoutDocument));
    return documents.get(key);
  };
  return async (path, subjects) => {
    const stepsIn = ({ change }: Subject) => ruleSteps(path, change.desired, change.live);
    const hasField = (one: Subject) => valuesAt([one.change.desired, one.change.live ?? null], stepsIn(one)).length > 0;
    if (subjects.some(hasField)) return true;
    for (const subject of subjects) {
      if (canHaveField(subject.change.desired, stepsIn(subject), await documentFor(subject))) return true;
    }
    return false;
  };
}

/** Finds the list items that the plan swaps for others, although a rule names their key. */
function changedKeys(change: RenderedChange): Finding[] {
  const { desired, live } = change;
  if (!isPredicted(change) || !live || change.rules.ignore.length === 0) return [];
  const fields = fieldChangesOf(change).map((field) => ({ ...field, steps: stepsOf(field.path) }));
  const listOf = ({ steps }: (typeof fields)[number]) => valueAt(live, steps.slice(0, -1));
  return fields.flatMap((field): Finding[] => {
    const item = field.steps.at(-1);
    if (field.after !== undefined || typeof item !== 'object') return [];
    if (!fields.some((other) => other.before === undefined && listOf(other) === listOf(field))) return [];
    const rule = change.rules.ignore.find(({ path, manager }) => {
      if (path === undefined || (manager !== undefined && manager !== field.manager)) return false;
      const steps = ruleSteps(path, desired, live);
      const namesKey = item.keys.some(([key]) => key === steps.at(-1));
      return namesKey && valuesAt([live], steps.slice(0, -1)).includes(valueAt(live, field.steps) ?? null);
    });
    if (!rule) return [];
    const text = `the ignore rule for ${rule.path} cannot keep this item, because that field is its key, and nothing else shows which rendered item it is`;
    const hint = 'ignore the whole list, or give each item a name that does not change';
    return [{ code: 'ignored-key', path: field.path, text, hint }];
  });
}
