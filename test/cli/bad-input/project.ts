import path from 'node:path';
import { load, render } from '../../../src/index.js';
import { type FileTree, tempFolder, writeFiles } from '../../support/temp.js';

export const CHART = {
  'chart/Chart.yaml': 'apiVersion: v2\nname: echo\nversion: 1.0.0\n',
  'chart/templates/echo.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
`,
};

export const HELMFILE = { 'helmfile.yaml': 'releases: [{name: web, chart: ./chart}]\n' };

/** A project with a chart, in a folder whose name would upset a shell, a glob or a URL. */
export function project(files: FileTree = {}): string {
  const folder = path.join(tempFolder(), "-my [old] 项目 #1 100% $(x) it's {a,b}");
  writeFiles(folder, { ...CHART, ...files });
  return folder;
}

export async function rendered(cwd: string, options = {}) {
  const { releases, problems } = await render(await load({ cwd, ...options }));
  return { objects: releases.flatMap(({ objects }) => objects), problems };
}

export const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

export const crlf = (text: string) => text.replaceAll('\n', '\r\n');
