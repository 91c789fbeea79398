import type { JSX } from 'preact';
import type { Dimension } from '../../core/log/denial-report.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { CountKey } from './count-key.js';
import { useFilters } from './filters.js';
import { topKeys, useCounts, valueOfKey } from './use-counts.js';

/** The most frequent values of one column. Pressing one filters by it. */
export function TopList({ by }: { by: Dimension }): JSX.Element {
  const [filters, change] = useFilters();
  return (
    <Panel title={`Top ${by}s`} flush>
      <Loaded resource={useCounts(by, filters)}>
        {({ totals }) => (
          <ol class="denials-top" aria-label={`Top ${by}s`}>
            {totals.length === 0 && <li class="muted">None</li>}
            {totals.slice(0, topKeys).map(({ key, count }) => {
              const value = valueOfKey(key);
              const isChosen = value !== undefined && filters[by] === value;
              return (
                <li key={key}>
                  <button
                    type="button"
                    disabled={value === undefined}
                    aria-pressed={isChosen}
                    style={{ '--share': `${(100 * count) / (totals[0]?.count ?? count)}%` }}
                    onClick={() => {
                      change({ [by]: isChosen ? undefined : value });
                    }}
                  >
                    <CountKey by={by} name={key} /> <span class="figure">{count.toLocaleString()}</span>
                  </button>
                </li>
              );
            })}
          </ol>
        )}
      </Loaded>
    </Panel>
  );
}
