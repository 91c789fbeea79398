import type { JSX } from 'preact';
import { Badge, type Tone } from '../ui/badge.js';
import type { IconName } from '../ui/icon.js';

interface Look {
  readonly label: string;
  readonly tone: Tone;
  readonly icon: IconName;
}

const looks = new Map<string, Look>([
  ['deny', { label: 'Denied', tone: 'danger', icon: 'ban' }],
  ['override', { label: 'Overridden', tone: 'accent', icon: 'arrow' }],
  ['observe', { label: 'Observed', tone: 'neutral', icon: 'info' }],
  ['freeze', { label: 'Frozen', tone: 'info', icon: 'snowflake' }],
  ['confirm', { label: 'Held', tone: 'warning', icon: 'clock' }],
]);

export function isEffect(name: string): boolean {
  return looks.has(name);
}

export function lookOf(effect: string): Look {
  return looks.get(effect) ?? { label: effect, tone: 'neutral', icon: 'info' };
}

/** What a finding did to its proposal. */
export function EffectBadge({ effect }: { effect: string }): JSX.Element {
  const { label, tone, icon } = lookOf(effect);
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
