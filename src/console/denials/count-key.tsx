import type { JSX } from 'preact';
import type { Dimension } from '../../core/log/denial-report.js';
import { FilterValue } from './filter-bar.js';
import { valueOfKey } from './use-counts.js';

export function CountKey({ by, name }: { by: Dimension; name: string }): JSX.Element {
  const value = valueOfKey(name);
  if (value !== undefined) return <FilterValue name={by} text={value} />;
  return <i class="muted">{name === 'other' ? 'All others' : `No ${by}`}</i>;
}
