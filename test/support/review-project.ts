// A project on disk with one chart, which keelson and Helm can both deploy.
import path from 'node:path';
import { chart, defineStack, type PreparedPlan } from '../../src/index.js';
import { freshNamespace, kubectl } from './cluster.js';
import { deploy, loadSpec, planSpec, read, type StackOptions, tryDeploy } from './stacks.js';
import { type FileTree, tempFolder, writeFiles } from './temp.js';

export const template = (kind: string, name: string, body: string, apiVersion = 'v1') =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n${body}\n`;

export const deployment = (name: string, { annotations = '{}', container = '' } = {}) =>
  template(
    'Deployment',
    name,
    `spec:
  selector: {matchLabels: {app: ${name}}}
  template:
    metadata:
      labels: {app: ${name}}
      annotations: ${annotations}
    spec:
      containers:
        - name: app
          image: {{ .Values.image | default "app:1" }}
${container.replace(/^/gm, '          ')}`,
    'apps/v1',
  );

export function chartOf(templates: Record<string, string>, { version = '1.0.0', values = '' } = {}): FileTree {
  return {
    'chart/Chart.yaml': `apiVersion: v2\nname: app\nversion: ${version}\n`,
    'chart/values.yaml': values,
    ...Object.fromEntries(Object.entries(templates).map(([name, text]) => [`chart/templates/${name}`, text])),
  };
}

/** The release `app` of the chart in `files`. `settings` are options of `chart()`, and so is `options.with`. */
export async function project(files: FileTree, settings: object = {}, given?: string) {
  const namespace = given ?? (await freshNamespace('review'));
  const cwd = tempFolder(files);
  type Options = StackOptions & { with?: object };
  const optionsFor = (values: object, { with: more, ...options }: Options = {}) => {
    const release = chart({ name: 'app', namespace, chart: './chart', values: [values], ...settings, ...more });
    return { cwd, definition: defineStack({ releases: [release] }), ...options };
  };
  return {
    namespace,
    cwd,
    /** What Helm takes after `install` or `upgrade`. */
    helmArguments: ['app', path.join(cwd, 'chart'), '-n', namespace],
    write: (more: FileTree) => writeFiles(cwd, more),
    load: (values = {}, options?: Options) => loadSpec(undefined, optionsFor(values, options)),
    plan: (values = {}, options?: Options) => planSpec(undefined, optionsFor(values, options)),
    deploy: (values = {}, options?: Options) => deploy(undefined, optionsFor(values, options)),
    tryDeploy: (values = {}, options?: Options) => tryDeploy(undefined, optionsFor(values, options)),
    secret: (name: string) => secretData(namespace, name),
    kubectl: (...args: string[]) => kubectl([...args, '-n', namespace]),
  };
}

export async function secretData(namespace: string, name: string): Promise<Record<string, string>> {
  const { data } = await read(namespace, `secrets/${name}`);
  return Object.fromEntries(
    Object.entries(data).map(([key, text]) => [key, Buffer.from(String(text), 'base64').toString()]),
  );
}

/** The fields that a plan changes, as `Kind/name path`. */
export function changedFields({ plan }: Pick<PreparedPlan, 'plan'>): string[] {
  return plan.releases.flatMap(({ objects }) =>
    objects.flatMap(({ kind, name, action, changes }) =>
      changes.length > 0 ? changes.map(({ path: field }) => `${kind}/${name} ${field}`) : `${kind}/${name} ${action}`,
    ),
  );
}

export const base64 = (text: string) => Buffer.from(text).toString('base64');
