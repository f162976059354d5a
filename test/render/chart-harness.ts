import { defaultSettings } from '../../src/core/model/settings.js';
import { runProgram, tryProgram } from '../../src/core/system/program.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import { formatTemplateOutput } from '../../src/render/output.js';
import { prepareRelease } from '../../src/render/release.js';
import type { RenderOptions, RenderTarget } from '../../src/render/types.js';
import type { ChartSource, Release, ValueLayer } from '../../src/stack/model.js';
import { programs } from '../support/programs.js';
import { type FileTree, tempFolder } from '../support/temp.js';

export const chartYaml = (name: string, rest = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${rest}`;

/** A chart named `web`, unless the files hold another Chart.yaml. */
export const chartFolder = (files: FileTree) => tempFolder({ 'Chart.yaml': chartYaml('web'), ...files });

export const under = (folder: string, files: FileTree): FileTree =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));

export const object = (kind: string, name: string, rest = '') =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\n${rest}`;

export const yamlLayer = (text: string, file = 'values.yaml'): ValueLayer => ({ type: 'yaml', text, origin: { file } });

export interface Setup {
  layers?: ValueLayer[];
  source?: Partial<ChartSource>;
  release?: Partial<Release>;
  settings?: Partial<Release['settings']>;
  options?: Partial<RenderOptions>;
  target?: Partial<RenderTarget>;
}

export function releaseOf(chart: string, { layers = [], source, release, settings }: Setup = {}): Release {
  return {
    name: 'rel',
    labels: {},
    installed: true,
    enabled: true,
    needs: [],
    stage: 0,
    source: { type: 'chart', chart, ...source },
    loadValues: async () => layers,
    transforms: [],
    settings: { ...defaultSettings, ...settings },
    hooks: [],
    declaredAt: {},
    ...release,
  };
}

export function prepare(chart: string, setup: Setup = {}) {
  const secrets = setup.options?.secrets ?? { add() {} };
  const fetcher = createFetcher({ secrets });
  return prepareRelease(releaseOf(chart, setup), {
    renderer: 'builtin',
    environment: 'default',
    fetcher,
    secrets,
    ...setup.options,
  });
}

export const INSTALL: RenderTarget = { namespace: 'ns', revision: 1, isInstall: true, isUpgrade: false };

export async function render(chart: string, setup: Setup = {}) {
  return (await prepare(chart, setup)).render({ ...INSTALL, ...setup.target });
}

export async function template(chart: string, setup: Setup = {}) {
  return formatTemplateOutput((await render(chart, setup)).rendered, { includeCRDs: true });
}

const templateArguments = (chart: string) => ['template', 'rel', chart, '--namespace=ns', '--include-crds'];

export const helmTemplate = (chart: string, flags: string[] = [], input?: string) =>
  runProgram(programs.helm4, [...templateArguments(chart), ...flags], { input });

export const tryHelmTemplate = (chart: string, flags: string[] = [], input?: string) =>
  tryProgram(programs.helm4, [...templateArguments(chart), ...flags], { input });
