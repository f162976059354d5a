import { parseArgs } from 'node:util';
import { loadStack } from '../../src/engine/load/load-stack.js';
import { createFetcher } from '../../src/fetch/fetcher.js';
import { projectOf } from '../../src/helmfile/read/project.js';
import { SecretSet } from '../../src/mask/secret-set.js';
import { formatTemplateOutput } from '../../src/render/output.js';
import { prepareRelease } from '../../src/render/release.js';
import { releaseSelector } from '../../src/stack/selectors.js';

const text = { type: 'string' } as const;
const texts = { type: 'string', multiple: true } as const;
const flag = { type: 'boolean' } as const;

const FLAGS = {
  file: { ...text, short: 'f' },
  environment: { ...text, short: 'e' },
  namespace: { ...text, short: 'n' },
  selector: { ...texts, short: 'l' },
  'kube-context': text,
  'state-values-file': texts,
  'state-values-set': texts,
  'state-values-set-string': texts,
  'output-file-template': text,
  'include-crds': flag,
  // These change nothing for keelson.
  output: text,
  concurrency: text,
  'skip-deps': flag,
  'skip-charts': flag,
} as const;

/** Loads a helmfile project as helmfile's arguments ask. Tests pass a `loader` that wraps it in a stack file. */
export async function loadLikeHelmfile(args: string[], cwd: string, loader = loadStack) {
  const { values: flags } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  const secrets = new SecretSet();
  const fetcher = createFetcher({ secrets });
  const stack = await loader({
    cwd,
    file: flags.file,
    environment: flags.environment,
    namespace: flags.namespace,
    kubeContext: flags['kube-context'],
    selectors: flags.selector,
    stateValues: {
      files: flags['state-values-file'],
      set: flags['state-values-set'],
      setString: flags['state-values-set-string'],
    },
    fetcher,
    secrets,
  });
  const [project] = stack.helmfiles.map(projectOf);
  if (!project) throw new Error(`${cwd} holds no helmfile`);
  const releases = stack.releases.filter(releaseSelector(flags.selector)).filter(({ enabled }) => enabled);

  async function template(): Promise<string> {
    let output = '';
    for (const release of releases.filter(({ installed }) => installed)) {
      const options = { renderer: 'builtin', environment: stack.environment, fetcher, secrets } as const;
      const target = { namespace: release.namespace ?? 'default', revision: 1, isInstall: true, isUpgrade: false };
      const { rendered } = await (await prepareRelease(release, options)).render(target);
      output += formatTemplateOutput(rendered, { includeCRDs: flags['include-crds'] });
    }
    return output;
  }

  return { stack, project, releases, flags, fetcher, secrets, template };
}
