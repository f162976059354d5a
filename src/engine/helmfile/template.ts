import path from 'node:path';
import { groupBy } from '../../core/collections.js';
import { KeelsonError } from '../../core/errors.js';
import { compileGlob } from '../../core/formats/glob.js';
import { formatRelease } from '../../core/model/release.js';
import type { Problem } from '../../core/problem.js';
import { originOf } from '../../helmfile/read/project.js';
import { safeName } from '../../render/folder/names.js';
import { formatTemplateOutput } from '../../render/output.js';
import type { Release } from '../../stack/model.js';
import type { OfflineRender } from '../render/offline.js';
import { outputOptions, type RenderOptions, renderSelection } from '../render/render.js';
import { writeOutputFile } from '../render/render-files.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, runtimeOf } from '../runtime/runtime.js';

interface TemplateOptions extends RenderOptions {
  /** The command name that hooks get as `.HelmfileCommand`. */
  command: 'template' | 'lint';
  /** Render a helmfile's releases as `helmfile template` does: without the CRDs of the releases that they need. */
  asHelmfile?: boolean;
  /** Only the documents of these templates, as in `templates/service.yaml` or `templates/*.yaml`. */
  showOnly?: string[];
  /** helmfile's flags of the same names. With either, each template is written to a file and no text is returned. */
  outputDir?: string;
  outputDirTemplate?: string;
}

/** As `helmfile template`: the text of every release, or files named after their templates. */
export function template(
  stack: LoadedStack,
  options: TemplateOptions,
): Promise<{ releases: number; text: string; files: string[]; problems: Problem[] }> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const ignoresNeeds = ({ fromHelmfile }: Release) => Boolean(options.asHelmfile && fromHelmfile);
    const { renders, problems } = await renderSelection({ ...options, ignoresNeeds }, run);
    const askedOfHelm = await flagsForHelm(run);
    const texts = renders.map((one) => {
      const { includeCRDs, skipTests } = askedOfHelm(one);
      const asked = { includeCRDs: includeCRDs || options.includeCRDs, skipTests: skipTests || options.skipTests };
      return formatTemplateOutput(one.rendered, outputOptions(one, asked));
    });
    const shown = options.showOnly?.length ? onlyFrom(options.showOnly, texts) : texts;
    const result = { releases: renders.length, problems };
    if (options.outputDir === undefined && options.outputDirTemplate === undefined) {
      return { ...result, text: shown.join(''), files: [] };
    }
    const folders = await outputFolders(renders, options, run);
    const files = folders.flatMap((folder, index) => writeBySource(folder, shown[index] ?? ''));
    return { ...result, text: '', files };
  });
}

/** The flags for `helm template` that `--args` and `helmDefaults.args` give to each release. */
async function flagsForHelm({ runtime }: Run): Promise<(one: OfflineRender) => RenderOptions> {
  const args = runtime.options.helmfile?.args ?? [];
  if (runtime.stack.helmfiles.length === 0 && args.length === 0) return () => ({});
  const { templateFlagsOf } = await import('../../helmfile/commands/template-flags.js');
  return ({ declared }) => templateFlagsOf(declared, args);
}

function documentsOf(text: string): { source: string; text: string }[] {
  return text.split(/^(?=---\n# Source: )/m).flatMap((document) => {
    const source = /^---\n# Source: (.*)/.exec(document)?.[1];
    return source === undefined ? [] : [{ source, text: document }];
  });
}

function onlyFrom(templates: string[], texts: string[]): string[] {
  const withinChart = (source: string) => source.slice(source.indexOf('/') + 1);
  const documents = texts.map(documentsOf);
  const known = documents.flat().map(({ source }) => withinChart(source));
  const matching = (name: string) => (source: string) =>
    source === name || compileGlob(name, 'path')?.(source) === true;
  const missing = templates.find((name) => !known.some(matching(name)));
  if (missing !== undefined) {
    throw new KeelsonError('unknown-template', `no release renders anything from ${missing}`, {
      hint: 'give its path within the chart, such as templates/service.yaml',
    });
  }
  const wanted = ({ source }: { source: string }) => templates.some((name) => matching(name)(withinChart(source)));
  return documents.map((some) => some.flatMap((one) => (wanted(one) ? one.text : [])).join(''));
}

/** A helmfile's releases get the folders that helmfile gives them. The others get `NAMESPACE/NAME`. */
async function outputFolders(renders: OfflineRender[], options: TemplateOptions, { runtime }: Run): Promise<string[]> {
  const { outputDir, outputDirTemplate: template } = options;
  const { outputFolder } = await import('../../helmfile/commands/output-paths.js');
  // A stack file may send one release of a helmfile to several clusters, and each copy needs a folder of its own.
  const copies = groupBy(renders, ({ declared }) => originOf(declared)?.declared);
  return renders.map(({ declared: release, namespace }) => {
    const cluster = safeName([release.context ?? 'default']);
    const origin = originOf(release);
    if (origin) {
      const folder = outputFolder(
        { ...origin, name: release.name, namespace: release.namespace },
        { outputDir, template },
      );
      const isInSeveral = copies.get(origin.declared)?.some(({ declared }) => declared.context !== release.context);
      return isInSeveral ? path.join(folder, cluster) : folder;
    }
    if (template !== undefined) {
      const message = `--output-dir-template works only for the releases of a helmfile, and ${formatRelease(release)} is not one`;
      throw new KeelsonError('needs-helmfile', message, { hint: 'use --out, or leave the release out with -l' });
    }
    const clusters = runtime.stack.contexts.length > 1 ? [cluster] : [];
    return path.resolve(runtime.cwd, outputDir ?? '.', ...clusters, namespace, release.name);
  });
}

function writeBySource(folder: string, text: string): string[] {
  const files = new Map<string, string>();
  for (const document of documentsOf(text)) {
    const file = path.join(folder, document.source);
    if (!file.startsWith(path.join(folder, path.sep))) {
      throw new KeelsonError('unsafe-path', `the template name ${document.source} leads out of ${folder}`, {
        hint: 'use --out, which names files after their objects',
      });
    }
    files.set(file, (files.get(file) ?? '') + document.text);
  }
  for (const [file, content] of files) writeOutputFile(file, content);
  return [...files.keys()];
}
