import type { JSX } from 'preact';
import { Badge } from './badge.js';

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
