import { HELM_RECORD_LABELS } from '../../core/release.js';
import { defaultSettings, type ReleaseSettings } from '../../core/settings.js';
import { type HelmFlags, readHelmFlags } from './helm-flags.js';
import type { HelmfileDeclaration } from './project.js';
import type { ReleaseSpec } from './spec.js';
import type { State } from './state.js';

/** A release's keys, with `helmDefaults` for those it leaves out. */
export function withHelmDefaults({ spec, state }: HelmfileDeclaration): ReleaseSpec {
  const given = Object.entries(spec).filter(([, value]) => value !== undefined && value !== '');
  return { ...state.spec.helmDefaults, ...Object.fromEntries(given), place: spec.place };
}

/** What `helmDefaults` passes to Helm when it installs. These come last, so they beat a release's keys. */
export function helmFlagsOf({ spec: { helmDefaults } }: State): HelmFlags {
  return readHelmFlags([...(helmDefaults?.syncArgs ?? []), ...(helmDefaults?.args ?? [])]);
}

export function settingsOf(declared: HelmfileDeclaration): ReleaseSettings {
  const keys = withHelmDefaults(declared);
  const defaults = declared.state.spec.helmDefaults;
  const tracks = keys.trackMode === 'kubedog';
  const timeout = keys.installed === false ? keys.deleteTimeout : (tracks && keys.trackTimeout) || keys.timeout;
  const labels = Object.entries(declared.spec.labels).filter(([key]) => !HELM_RECORD_LABELS.includes(key));
  return {
    ...defaultSettings,
    wait: Boolean(keys.wait || tracks),
    waitForJobs: Boolean(keys.waitForJobs),
    timeout: timeout || defaultSettings.timeout,
    atomic: Boolean(keys.atomic),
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
    recordLabels: keys.syncReleaseLabels || defaults?.syncReleaseLabels ? Object.fromEntries(labels) : {},
    description: keys.description,
    ...helmFlagsOf(declared.state).settings,
  };
}
