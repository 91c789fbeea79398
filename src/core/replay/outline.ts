import type { Expression } from '../expression/expression.js';

export function isExpression(part: unknown): part is Expression {
  return typeof part === 'object' && part !== null && 'canonical' in part && 'evaluate' in part;
}

/** A text that is equal for two parts of contracts only if they say the same. It is for comparing, and is never stored. */
export function outline(part: unknown): string {
  return JSON.stringify([part], (key, value: unknown) => {
    if (key === 'description' && typeof value === 'string') return undefined;
    // Where a field stands in its file, which any edit above it changes.
    if (key === 'position' && typeof value === 'number') return undefined;
    if (isExpression(value)) return value.canonical;
    if (value instanceof RegExp) return value.source;
    return value instanceof Map || value instanceof Set ? [...value] : value;
  });
}
