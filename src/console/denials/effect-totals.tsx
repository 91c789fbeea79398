import type { JSX } from 'preact';
import { Icon } from '../ui/icon.js';
import { lookOf } from './effect-badge.js';
import { useFilters } from './filters.js';
import { useCounts } from './use-counts.js';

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
