import type { ChartFile, RecordedChart } from '../core/model/release.js';
import type { Problem } from '../core/problem.js';
import type { ValueLayer } from '../stack/model.js';
import type { Draft } from './assemble.js';
import type { GeneratedOutcome, LookupQuery, RenderTarget } from './types.js';
import type { MergedValues } from './values/layers.js';

/** A source, fetched and given its values. */
export interface PreparedSource {
  merged: MergedValues;
  layers: ValueLayer[];
  /** Of a chart. */
  files?: ChartFile[];
  draft(target: RenderTarget): Promise<SourceDraft>;
  /** Reports what the drafts so far computed from secrets. */
  followSecrets?(): void;
}

export interface SourceDraft extends Draft {
  chart: RecordedChart;
  notes: string;
  problems: Problem[];
  lookedUp: LookupQuery[];
  readsRevision: boolean;
  readsApiVersions: boolean;
  generated?: GeneratedOutcome;
  ignoredNulls?: Problem[];
}
