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
