import type { JSX } from 'preact';

/** A sentence from the compiler, with what it puts in backticks shown as code. */
export function Worded({ text }: { text: string }): JSX.Element {
  return (
    <span class="contract-words">
      {text
        .split(/`([^`]*)`/)
        .map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}
    </span>
  );
}
