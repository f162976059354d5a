import { type Consents, consentFlag, isConsented } from '../core/consent.js';
import type { Problem } from '../core/problem.js';
import { formatRelease } from '../core/release.js';
import { objectError } from './problems.js';
import type { ObjectStep, ReleaseWork } from './work.js';

type ObjectConsent = 'allowReplace' | 'allowDataLoss' | 'takeOwnership';

/** An error for each consent that a step needs and lacks. `isMove` excuses the change of owner. */
export function missingConsents(step: ObjectStep, work: ReleaseWork, consents: Consents, isMove: boolean): Problem[] {
  const { ref, action, immutable, dataLoss, adopts, from } = step;
  const lacks = (consent: ObjectConsent) =>
    !work.settings[consent] && !isConsented(consents[consent], work.release, ref);
  const howTo = (consent: ObjectConsent) =>
    `pass ${consentFlag(consent, work.release, ref)} or set ${consent} on the release`;
  const problems: Problem[] = [];
  if (action === 'replace' && lacks('allowReplace')) {
    const text = `cannot be changed in place (${immutable?.message})`;
    const hint = `restore the old value; or, to delete and recreate the object, ${howTo('allowReplace')}`;
    problems.push(objectError(ref, { code: 'immutable-field', path: immutable?.path, text, hint }));
  }
  if (dataLoss && lacks('allowDataLoss')) {
    const verb = action === 'delete' ? 'deleting' : action === 'replace' ? 'replacing' : 'changing';
    const keep = action === 'delete' ? 'to keep it, annotate it with helm.sh/resource-policy=keep; ' : '';
    const hint = `${keep}to accept the loss, ${howTo('allowDataLoss')}`;
    problems.push(objectError(ref, { code: 'data-loss', text: `${verb} it loses ${dataLoss}`, hint }));
  }
  if (adopts && !isMove && lacks('takeOwnership')) {
    const text = `exists and belongs to ${from ? `the release ${formatRelease(from)}` : 'no release'}`;
    problems.push(objectError(ref, { code: 'not-owned', text, hint: `to take it over, ${howTo('takeOwnership')}` }));
  }
  return problems;
}
