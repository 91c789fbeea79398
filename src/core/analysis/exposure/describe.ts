import type { Bound, Extent } from '../reach/bound.js';

/** A bound as data, and in words. */
export interface Figure {
  readonly bound: Bound;
  readonly text: string;
}

export function figureOf(bound: Bound): Figure {
  return { bound, text: describeBound(bound) };
}

export function withCurrency({ bound, text }: Figure, currency?: string | null): string {
  if (!currency || bound.kind === 'unbounded') return text;
  return bound.kind === 'number' ? `${text} ${currency}` : `${currency}: ${text}`;
}

export function describeWindow(windowMs: number): string {
  const units = [
    ['d', 86_400_000],
    ['h', 3_600_000],
    ['m', 60_000],
    ['s', 1000],
  ] as const;
  const fitting = units.find(([name, ms]) => windowMs % ms === 0 && (name !== 'd' || windowMs > ms));
  const [name, ms] = fitting ?? ['ms', 1];
  return `${String(windowMs / ms)}${name}`;
}

export function describeRecords(entity: string, over: Extent): string {
  const plural = `${entity
    .replaceAll('_', ' ')
    .replace(/(?<=[^aeiou])y$/, 'ie')
    .replace(/(ss|x|ch|sh)$/, '$1e')
    .replace(/s$/, '')}s`;
  if (over === 'all') return `all ${plural}`;
  return over === 'user' ? `the user's ${plural}` : `the ${plural} that the agent may read`;
}

function describeBound(bound: Bound): string {
  switch (bound.kind) {
    case 'unbounded':
      return 'unbounded';
    case 'number':
      return bound.value;
    case 'claim':
      return `the token's \`${bound.name}\``;
    case 'anchor':
      return `\`${bound.reference}.${bound.field}\``;
    case 'answer':
      return `the greatest \`${bound.field}\` that \`${bound.operation}\` gives`;
    case 'greatest':
      if (bound.over === 'own') return `the \`${bound.field}\` of the user's ${bound.entity}`;
      return `the greatest \`${bound.field}\` of ${describeRecords(bound.entity, bound.over)}`;
    case 'sum':
      return `the sum of \`${bound.field}\` over ${describeRecords(bound.entity, bound.over)}`;
    case 'min':
      return `the lesser of ${bound.parts.map(describePart).join(' and ')}`;
    case 'max':
      return `the greater of ${bound.parts.map(describePart).join(' and ')}`;
    case 'times':
      return bound.parts.map(describePart).join(' × ');
    default:
      return describeSum(bound);
  }
}

/** Equal terms are written once, with their count. */
function describeSum(sum: Bound): string {
  const termsOf = (bound: Bound): Bound[] => (bound.kind === 'plus' ? bound.parts.flatMap(termsOf) : [bound]);
  const counts = new Map<string, number>();
  for (const text of termsOf(sum).map(describePart)) counts.set(text, (counts.get(text) ?? 0) + 1);
  return [...counts].map(([text, count]) => (count > 1 ? `${count} × ${text}` : text)).join(' + ');
}

function describePart(bound: Bound): string {
  return 'parts' in bound ? `(${describeBound(bound)})` : describeBound(bound);
}
