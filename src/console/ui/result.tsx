import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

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
