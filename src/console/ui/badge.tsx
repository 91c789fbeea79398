import type { ComponentChildren, JSX } from 'preact';
import { Icon, type IconName } from './icon.js';

export type Tone = 'neutral' | 'accent' | 'danger' | 'warning' | 'success' | 'info';

interface BadgeProps {
  readonly tone?: Tone;
  readonly icon?: IconName;
  readonly title?: string;
  readonly children: ComponentChildren;
}

export function Badge({ tone = 'neutral', icon, title, children }: BadgeProps): JSX.Element {
  return (
    <span class={`badge tone-${tone}`} title={title}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

const looks = {
  allowed: { label: 'Allowed', tone: 'success', icon: 'check' },
  pending: { label: 'Held', tone: 'warning', icon: 'clock' },
  denied: { label: 'Denied', tone: 'danger', icon: 'ban' },
} as const;

export function OutcomeBadge({ outcome }: { outcome: keyof typeof looks }): JSX.Element {
  const { label, tone, icon } = looks[outcome];
  return (
    <Badge tone={tone} icon={icon}>
      {label}
    </Badge>
  );
}
