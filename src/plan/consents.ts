import { type Consents, consentFlag, isConsented } from '../core/consent.js';
import type { ObjectRef } from '../core/object.js';
import type { Problem } from '../core/problem.js';
import { formatRelease } from '../core/release.js';
import { type Finding, objectError } from './problems.js';
import type { ObjectStep, ReleaseWork } from './work.js';

/** Checks one release's needs against the consents of the run and its own settings. */
export class ConsentCheck {
  readonly #work: ReleaseWork;
  readonly #consents: Consents;

  constructor(work: ReleaseWork, consents: Consents) {
    this.#work = work;
    this.#consents = consents;
  }

  /** An error for each consent that a step lacks. `isMove` excuses the change of owner. */
  ofStep({ ref, action, immutable, dataLoss, adopts, from }: ObjectStep, isMove: boolean): Problem[] {
    const problems: Problem[] = [];
    if (action === 'replace') {
      const text = `cannot be changed in place (${immutable?.message})`;
      const hint = 'restore the old value; or, to delete and recreate the object';
      problems.push(
        ...this.#require('allowReplace', ref, { code: 'immutable-field', path: immutable?.path, text, hint }),
      );
    }
    if (dataLoss) {
      const text = `${action === 'delete' ? 'deleting' : action === 'replace' ? 'replacing' : 'changing'} it loses ${dataLoss}`;
      const keep = action === 'delete' ? 'to keep it, annotate it with helm.sh/resource-policy=keep; ' : '';
      problems.push(
        ...this.#require('allowDataLoss', ref, { code: 'data-loss', text, hint: `${keep}to accept the loss` }),
      );
    }
    if (adopts && !isMove) {
      const text = `exists and belongs to ${from ? `the release ${formatRelease(from)}` : 'no release'}`;
      problems.push(...this.#require('takeOwnership', ref, { code: 'not-owned', text, hint: 'to take it over' }));
    }
    return problems;
  }

  ofHooks(): Problem[] {
    return this.#work.hooks.flatMap(({ event, destroys = [] }) => {
      const text = `is a ${event} hook, which deletes it and all it holds to make it anew`;
      return destroys.flatMap((ref) =>
        this.#require('allowDataLoss', ref, { code: 'data-loss', text, hint: 'to accept the loss' }),
      );
    });
  }

  #require(consent: 'allowReplace' | 'allowDataLoss' | 'takeOwnership', ref: ObjectRef, finding: Finding): Problem[] {
    const { settings, release } = this.#work;
    if (settings[consent] || isConsented(this.#consents[consent], release, ref)) return [];
    const hint = `${finding.hint}, pass ${consentFlag(consent, release, ref)} or set ${consent} on the release`;
    return [objectError(ref, { ...finding, hint })];
  }
}
