import type { ComponentChildren, JSX } from 'preact';
import { Icon, type IconName } from './icon.js';

interface ButtonProps {
  readonly variant?: 'plain' | 'primary' | 'danger' | 'quiet';
  readonly type?: 'button' | 'submit';
  readonly icon?: IconName;
  /** Its name, where it has no text or its text does not say enough. */
  readonly label?: string;
  /** Ignores presses, yet keeps the keyboard's focus. */
  readonly busy?: boolean;
  readonly disabled?: boolean;
  readonly pressed?: boolean;
  readonly onClick?: () => void;
  readonly children?: ComponentChildren;
}

export function Button(props: ButtonProps): JSX.Element {
  const { variant = 'plain', type = 'button', icon, label, busy, children } = props;
  return (
    <button
      type={type}
      class={`button button-${variant}${children ? '' : ' button-icon'}`}
      title={children ? undefined : label}
      aria-label={label}
      aria-pressed={props.pressed}
      aria-disabled={busy}
      disabled={props.disabled}
      onClick={(event) => {
        if (busy) event.preventDefault();
        else props.onClick?.();
      }}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
