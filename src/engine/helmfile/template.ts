import path from 'node:path';
import { KeelsonError } from '../../core/errors.js';
import { compileGlob } from '../../core/formats/glob.js';
import type { Problem } from '../../core/problem.js';
import { helmfileOf } from '../../helmfile/read/project.js';
import { safeName } from '../../render/folder/names.js';
import { formatTemplateOutput } from '../../render/output.js';
import type { OfflineRender } from '../render/offline.js';
import { outputOptions, type RenderOptions, renderSelection } from '../render/render.js';
import { writeOutputFile } from '../render/render-files.js';
import { inRun, type Run } from '../runtime/run.js';
import { type LoadedStack, runtimeOf } from '../runtime/runtime.js';

interface TemplateOptions extends RenderOptions {
  /** What helmfile hooks are told is running. */
  command: 'template' | 'lint';
  /** Give for a helmfile what `helmfile template` gives, which knows nothing of the CRDs of `needs`. */
  asHelmfile?: boolean;
  /** Only the documents of these templates, as in `templates/service.yaml` or `templates/*.yaml`. */
  showOnly?: string[];
  /** As helmfile's flags: a file for each template, in place of text. */
  outputDir?: string;
  outputDirTemplate?: string;
}

/** As `helmfile template`: the text of every release, or files named after their templates. */
export function template(
  stack: LoadedStack,
  options: TemplateOptions,
): Promise<{ releases: number; text: string; files: string[]; problems: Problem[] }> {
  return inRun(runtimeOf(stack), options, async (run) => {
    const ignoreNeeds = options.asHelmfile && helmfileOf(run.runtime.stack) !== undefined;
    const { renders, problems } = await renderSelection({ ...options, ignoreNeeds }, run);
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
    const files: string[] = [];
    for (const [index, one] of renders.entries()) {
      files.push(...writeBySource(await folderFor(one, options, run), shown[index] ?? ''));
    }
    return { ...result, text: '', files };
  });
}

/** What `--args` and `helmDefaults.args` ask of `helm template`. */
async function flagsForHelm({ runtime }: Run): Promise<(one: OfflineRender) => RenderOptions> {
  const helmfile = helmfileOf(runtime.stack);
  const args = runtime.options.helmfile?.args ?? [];
  if (!helmfile && args.length === 0) return () => ({});
  const { templateFlagsOf } = await import('../../helmfile/commands/template-flags.js');
  return ({ declared }) => templateFlagsOf(helmfile, declared, args);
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
      hint: 'name it as it lies in the chart, such as templates/service.yaml',
    });
  }
  const wanted = ({ source }: { source: string }) => templates.some((name) => matching(name)(withinChart(source)));
  return documents.map((some) => some.flatMap((one) => (wanted(one) ? one.text : [])).join(''));
}

async function folderFor({ declared, namespace }: OfflineRender, options: TemplateOptions, { runtime }: Run) {
  const { outputDir, outputDirTemplate } = options;
  const helmfile = helmfileOf(runtime.stack);
  if (helmfile) {
    const { outputFolder } = await import('../../helmfile/commands/output-paths.js');
    return outputFolder(helmfile, declared, { outputDir, template: outputDirTemplate });
  }
  if (outputDirTemplate !== undefined) {
    throw new KeelsonError('needs-helmfile', '--output-dir-template works on a helmfile only', { hint: 'use --out' });
  }
  const cluster = runtime.stack.contexts.length > 1 ? [safeName([declared.context ?? 'default'])] : [];
  return path.resolve(runtime.cwd, outputDir ?? '.', ...cluster, namespace, declared.name);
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
