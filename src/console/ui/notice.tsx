import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Tone } from './badge.js';
import { Icon, type IconName } from './icon.js';

const icons: Partial<Record<Tone, IconName>> = { danger: 'alert', warning: 'alert', success: 'check' };

interface NoticeProps {
  readonly tone: Tone;
  readonly title?: string;
  readonly children?: ComponentChildren;
}

export function Notice({ tone, title, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon name={icons[tone] ?? 'info'} />
      <div>
        {title && <strong class="notice-title">{title}</strong>}
        {children}
      </div>
    </div>
  );
}

/** Nothing, if there is no error. */
export function ErrorNotice({ error, title }: { error: unknown; title?: string }): JSX.Element | null {
  if (error === undefined) return null;
  return (
    <Notice tone="danger" title={title}>
      {messageOf(error)}
    </Notice>
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : 'Something went wrong.';
}

/** What came of a button that is now gone. It takes the focus, which also scrolls to it and reads it out. */
export function Result({ children }: { children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.focus(), []);
  return (
    <div class="result" tabIndex={-1} ref={element}>
      {children}
    </div>
  );
}
