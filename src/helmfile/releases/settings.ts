import { getOwn } from '../../core/data/json.js';
import { HELM_RECORD_LABELS } from '../../core/model/release.js';
import { defaultSettings, type ReleaseSettings } from '../../core/model/settings.js';
import type { ReleaseSpec } from '../format/spec.js';
import type { State } from '../read/environment.js';
import type { HelmfileDeclaration } from '../read/project.js';

/** A release's keys, with `helmDefaults` for those it leaves out. */
export function withHelmDefaults({ spec, state }: HelmfileDeclaration): ReleaseSpec {
  const isLeftOut = (key: string) => (getOwn<unknown>(spec, key) ?? '') === '';
  const defaults = Object.entries(state.spec.helmDefaults ?? {}).filter(([key]) => isLeftOut(key));
  return { ...spec, ...Object.fromEntries(defaults) };
}

/** `keys` are those of a release, with `helmDefaults` filled in. */
export function settingsOf(keys: ReleaseSpec, state: State): ReleaseSettings {
  const defaults = state.spec.helmDefaults;
  const tracks = keys.trackMode === 'kubedog';
  const timeout = keys.installed === false ? keys.deleteTimeout : (tracks && keys.trackTimeout) || keys.timeout;
  return {
    ...defaultSettings,
    wait: Boolean(keys.wait || tracks),
    waitForJobs: Boolean(keys.waitForJobs),
    timeout: timeout || defaultSettings.timeout,
    atomic: Boolean(keys.atomic || keys.rollbackOnFailure),
    cleanupOnFail: Boolean(keys.cleanupOnFail),
    waitForDeletion: Boolean(keys.deleteWait),
    cascade: keys.cascade ?? defaultSettings.cascade,
    createNamespace: keys.createNamespace ?? defaultSettings.createNamespace,
    historyMax: keys.historyMax ?? defaultSettings.historyMax,
    skipCRDs: Boolean(defaults?.skipCRDs),
    skipSchemaValidation: Boolean(keys.skipSchemaValidation),
    reuseValues: Boolean(keys.reuseValues),
    allowUnknownKinds: Boolean(keys.disableValidation || keys.disableValidationOnInstall),
    allowReplace: Boolean(keys.force || keys.updateStrategy),
    takeOwnership: Boolean(keys.takeOwnership),
    recordLabels: keys.syncReleaseLabels || defaults?.syncReleaseLabels ? recordLabelsOf(keys) : {},
    description: keys.description || undefined,
  };
}

function recordLabelsOf({ labels = {} }: ReleaseSpec): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).filter(([key]) => !HELM_RECORD_LABELS.includes(key)));
}
