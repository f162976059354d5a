import type { SecretSink } from '../../core/model/secrets.js';
import type { Fetcher } from '../../fetch/types.js';

export interface SourceOptions {
  fetcher: Fetcher;
  secrets: SecretSink;
  signal?: AbortSignal;
}
