import type { JSX } from 'preact';
import type { Value } from '../api/api.js';
import type { Currencies } from '../../core/contract/currencies.js';
import type { Origin } from '../../core/fence/fence.js';
import { VisibleText } from './visible-text.js';

export const originLabels: Record<Origin, string> = { agent: 'Written by an agent', outside: 'From outside' };

interface ValueProps {
  readonly value: Value | undefined;
  readonly origin?: Origin;
  readonly currency?: string | Currencies;
}

/** What the API's `currencies` say of one member. */
export function currencyOf(currencies: ValueProps['currency'], name: string): ValueProps['currency'] {
  if (typeof currencies !== 'object') return undefined;
  return Object.hasOwn(currencies, name) ? currencies[name] : currencies['*'];
}

/** Any value from the API, digit for digit. With the `origin` that the API gave it, it is marked as untrusted. */
export function ValueView({ value, origin, currency }: ValueProps): JSX.Element {
  if (value === undefined || value === null) return <span class="muted">not set</span>;
  if (origin) {
    return (
      <div class="untrusted">
        <span class="untrusted-label">{originLabels[origin]}</span>
        <ValueView value={value} currency={currency} />
      </div>
    );
  }
  if (value === '' || (typeof value === 'object' && Object.keys(value).length === 0)) {
    return <span class="muted">empty</span>;
  }
  if (typeof value !== 'object') {
    const text = String(value);
    return /^-?[\d.]+$/.test(text) ? (
      <span class="figure visible-text">
        {text}
        {typeof currency === 'string' && <span class="muted"> {currency}</span>}
      </span>
    ) : (
      <VisibleText text={text} />
    );
  }
  const members = Object.entries<Value>(value);
  return Array.isArray(value) ? (
    <ol class="value-list">
      {members.map(([index, item]) => (
        <li key={index}>
          <ValueView value={item} currency={currency} />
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
            <ValueView value={member} currency={currencyOf(currency, name)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
