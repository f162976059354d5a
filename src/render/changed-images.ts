// YAML reads `tag: 1.10` as the number 1.1. The image `app:1.1` may exist too, and would be deployed with no error.
import path from 'node:path';
import { formatPath } from '../core/data/field-path.js';
import { leavesOf } from '../core/data/json.js';
import { attempt, KeelsonError } from '../core/errors.js';
import { imagesIn } from '../core/model/images.js';
import type { KubeObject } from '../core/model/object.js';
import type { ChartFile } from '../core/model/release.js';
import type { Location, Problem } from '../core/problem.js';
import { decodeText, readTextFile } from '../core/system/text-file.js';
import type { Release, ValueLayer } from '../stack/model.js';
import { findRespelled, type Respelled } from '../yaml/respelled.js';
import type { ChangedImage } from './types.js';
import { type MergedValues, originOf } from './values/layers.js';
import { plainValues } from './values/tree.js';

/** The inputs of a release that were read as YAML. */
export interface TypedInput {
  layers: ValueLayer[];
  /** Files that replace those of the same name in the chart. */
  files?: ChartFile[];
}

interface Search {
  release: Release;
  layers: ValueLayer[];
  merged: MergedValues;
  chartFiles: ChartFile[];
  objects: KubeObject[];
  /** Absent where the source does not take its values from the layers. */
  renderWith?(input: TypedInput): Promise<KubeObject[]>;
}

interface Suspect extends Pick<Respelled, 'steps' | 'typed' | 'printed'> {
  at: Location;
  /** The input as it would be with the value in quotes. */
  input?: TypedInput;
}

const READ_AS_YAML = /^(?:charts\/[^/]+\/)*(?:Chart|values)\.yaml$/;
const NAMES_A_TAG = /(?:tag|version)$/i;

/** Finds the images that differ from what was typed. A second render with the value in quotes confirms each one. */
export async function findChangedImages(search: Search): Promise<ChangedImage[]> {
  const images = imagesIn(search.objects);
  if (images.length === 0) return [];
  const holding = (printed: string) => [...new Set(images)].filter((image) => indexOfWhole(image, printed) >= 0);
  const found: ChangedImage[] = [];
  for (const { steps, typed, printed, at, input } of suspectsOf(search, (text) => holding(text).length > 0)) {
    const meant = await (input && search.renderWith?.(input))?.then(imagesIn, unlessRefused);
    const count = (list: string[], image: string) => list.filter((one) => one === image).length;
    const isChanged = (image: string) =>
      meant
        ? count(meant, image) < count(images, image) && meant.some((other) => other.includes(typed))
        : NAMES_A_TAG.test(String(steps.at(-1))) && image.endsWith(`:${printed}`);
    for (const image of holding(printed).filter(isChanged)) {
      const key = formatPath(steps);
      const message = `${key}: YAML reads the value ${typed} as ${printed}, which gives the image ${image}`;
      const hint = `write "${typed}" in quotes to keep it as typed, or "${printed}" if that is meant`;
      found.push({
        image,
        problem: { severity: 'warning', code: 'yaml-changed-value', message, hint, ...at, path: key },
      });
    }
  }
  return found;
}

/** The warning that names the image replaces the general warning about the same value. */
export function withChangedImages(problems: Problem[], changed: ChangedImage[]): Problem[] {
  const precise = changed.map(({ problem }) => problem);
  const isCovered = ({ code, file, path }: Problem) =>
    precise.some((one) => one.code === code && one.file === file && one.path === path);
  return [...problems.filter((problem) => !isCovered(problem)), ...precise];
}

function unlessRefused(error: unknown): undefined {
  if (error instanceof KeelsonError && error.code !== 'interrupted') return undefined;
  throw error;
}

/** The offset of the last occurrence of a number in a text, not counting where it is part of a longer number. */
function indexOfWhole(text: string, printed: string): number {
  if (!text.includes(printed)) return -1;
  const whole = new RegExp(`(?<!\\d)${printed.replace(/[.+]/g, '\\$&')}(?!\\d)`, 'g');
  return [...text.matchAll(whole)].at(-1)?.index ?? -1;
}

function suspectsOf(search: Search, wanted: (printed: string) => boolean): Suspect[] {
  const { release, layers, chartFiles } = search;
  const inLayers = layers.flatMap((layer, index) => {
    if (layer.type !== 'yaml' || layer.secret) return [];
    return findRespelled(layer.text, 'helm', wanted).map((one): Suspect => {
      const at = { file: layer.origin.file, line: layer.lineOf?.(one.steps) ?? one.line };
      return { ...one, at, input: { layers: layers.with(index, { ...layer, text: one.quoted }) } };
    });
  });
  const inChart = chartFiles.flatMap(({ name, data }) => {
    if (!READ_AS_YAML.test(name)) return [];
    const chart = release.source.type === 'chart' ? release.source.chart : '';
    return findRespelled(decodeText(data, name), 'helm', wanted).map((one): Suspect => {
      const input = { layers, files: [{ name, data: Buffer.from(one.quoted) }] };
      return { ...one, at: { file: `${chart}/${name}`, line: one.line }, input };
    });
  });
  const passedOn = release.findRespelled?.(wanted).flatMap((one) => throughHelmfile(one, search)) ?? [];
  return [...inLayers, ...inChart, ...passedOn];
}

/** A helmfile parses the value before it becomes a layer, so the layers are searched for the number that it became. */
function throughHelmfile(one: Respelled & Location, { merged, layers, renderWith }: Search): Suspect[] {
  const { typed, printed } = one;
  const suspect = { ...one, at: { file: one.file, line: one.line } };
  if (!renderWith) return [suspect];
  const isTypedSo = ({ file = '', line = 0 }: Location) => {
    if (!path.isAbsolute(file)) return true;
    const text = attempt(() => readTextFile(file, 'values file'))?.split('\n')[line - 1] ?? '';
    return indexOfWhole(text.replaceAll(typed, ''), printed) >= 0;
  };
  const sets = leavesOf(plainValues(merged.values)).flatMap(([steps, value]): ValueLayer[] => {
    const text = value === Number(printed) ? printed : String(value);
    const at = indexOfWhole(text, printed);
    if (at < 0 || isTypedSo(originOf(merged, steps))) return [];
    const protect = (part: string) => part.replace(/[\\.,=[\]{}]/g, '\\$&');
    const key = steps.map((step) => (typeof step === 'number' ? `[${step}]` : `.${protect(step)}`)).join('');
    const expression = `${key.slice(1)}=${protect(text.slice(0, at) + typed + text.slice(at + printed.length))}`;
    return [{ type: 'set', flag: 'set-string', expression, origin: {} }];
  });
  return sets.map((set) => ({ ...suspect, input: { layers: [...layers, set] } }));
}
