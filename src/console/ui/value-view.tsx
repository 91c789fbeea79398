import type { JSX } from 'preact';
import type { Value } from '../api/api.js';
import type { Origin } from '../../core/fence/fence.js';
import { VisibleText } from './visible-text.js';

const originLabels: Record<Origin, string> = { agent: 'Written by an agent', outside: 'From outside' };

/** Any value from the API, digit for digit. With the `origin` that the API gave it, it is marked as untrusted. */
export function ValueView({ value, origin }: { value: Value | undefined; origin?: Origin }): JSX.Element {
  if (value === undefined || value === null) return <span class="muted">not set</span>;
  if (origin) {
    return (
      <div class="untrusted">
        <span class="untrusted-label">{originLabels[origin]}</span>
        <ValueView value={value} />
      </div>
    );
  }
  if (value === '' || (typeof value === 'object' && Object.keys(value).length === 0)) {
    return <span class="muted">empty</span>;
  }
  if (typeof value !== 'object') {
    const text = String(value);
    return /^-?[\d.]+$/.test(text) ? (
      <span class="figure visible-text">{text}</span>
    ) : (
      <VisibleText text={text} />
    );
  }
  const members = Object.entries<Value>(value);
  return Array.isArray(value) ? (
    <ol class="value-list">
      {members.map(([index, item]) => (
        <li key={index}>
          <ValueView value={item} />
        </li>
      ))}
    </ol>
  ) : (
    <dl class="value-map">
      {members.map(([name, member]) => (
        <div key={name}>
          <dt>
            <VisibleText text={name} />
          </dt>
          <dd>
            <ValueView value={member} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
