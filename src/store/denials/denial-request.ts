import type { Dimension, Interval } from '../../core/log/denial-report.js';
import type { Json } from '../../core/values/json.js';
import type { RowKey } from '../log/log-store.js';

export interface DenialFilter {
  readonly decision?: string;
  readonly equal: Partial<Record<Dimension, string>>;
  /** Both ends are included. */
  readonly from?: Date;
  readonly to?: Date;
}

export interface DenialRequest extends DenialFilter {
  readonly limit: number;
  /** Only rows older than this one. */
  readonly before?: RowKey;
  readonly value?: Json;
}

export interface CountsRequest extends DenialFilter {
  readonly by: Dimension;
  /** Absent: one that suits the span. */
  readonly interval?: Interval;
  readonly top: number;
}
