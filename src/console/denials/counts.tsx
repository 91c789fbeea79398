import type { JSX } from 'preact';
import type { DenialCounts, Dimension } from '../../core/log/denial-report.js';
import { api } from '../api/api.js';
import { useResource, type Resource } from '../api/hooks.js';
import { Panel } from '../ui/panel.js';
import { Loaded } from '../ui/states.js';
import { Icon } from '../ui/icon.js';
import { queryOf, type Filters, useFilters } from './filters.js';
import { FilterValue } from './filter-bar.js';
import { lookOf } from './effect-badge.js';

/** As many as the chart has colours. */
export const topKeys = 5;
const refreshMs = 10_000;

export function useCounts(by: Dimension, filters: Filters): Resource<DenialCounts> {
  return useResource(
    (signal) =>
      api.get<DenialCounts>('/v1/denials/counts', {
        query: { ...queryOf(filters), by, top: topKeys },
        signal,
      }),
    [by, JSON.stringify(filters)],
    { refreshMs },
  );
}

/** The value that a key of the counts stands for. `other` and `none` stand for none, and a namesake is quoted. */
export function valueOfKey(key: string): string | undefined {
  if (key === 'other' || key === 'none') return undefined;
  return /^"+(?:other|none)"+$/.test(key) ? key.slice(1, -1) : key;
}

export function CountKey({ by, name }: { by: Dimension; name: string }): JSX.Element {
  const value = valueOfKey(name);
  if (value !== undefined) return <FilterValue name={by} text={value} />;
  return <i class="muted">{name === 'other' ? 'All others' : `No ${by}`}</i>;
}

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

const meanings = {
  deny: 'Stopped the proposal',
  override: 'Value set by the contract',
  observe: 'Noted, not enforced',
  freeze: 'Stopped the agent too',
};

/** How many findings had each effect. Pressing one filters by it. */
export function EffectTotals(): JSX.Element {
  const [filters, change] = useFilters();
  const { data } = useCounts('effect', { ...filters, effect: undefined });
  return (
    <div class="denials-totals" role="group" aria-label="Findings by effect">
      {Object.entries(meanings).map(([effect, meaning]) => {
        const { label, tone, icon } = lookOf(effect);
        const isChosen = filters.effect === effect;
        return (
          <button
            key={effect}
            type="button"
            class={`panel tone-${tone}`}
            aria-pressed={isChosen}
            onClick={() => {
              change({ effect: isChosen ? undefined : effect });
            }}
          >
            <strong class="figure">
              {data ? (data.totals.find(({ key }) => key === effect)?.count ?? 0).toLocaleString() : '–'}
            </strong>
            <span class="denials-total-label">
              <Icon name={icon} />
              {label}
            </span>
            <span class="muted small">{meaning}</span>
          </button>
        );
      })}
    </div>
  );
}
