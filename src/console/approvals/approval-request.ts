import type { Received, Value, Values } from '../api/api.js';
import type {
  ShownWrite,
  ApprovalRequest as SentRequest,
} from '../../server/api/approvals/approvals.schemas.js';

export type ApprovalRequest = Received<SentRequest>;

export type HeldWrite = Received<ShownWrite>;

/** A field may be named like something that every object inherits, such as `constructor`. */
export function fieldOf<Member>(
  fields: Readonly<Record<string, Member>> | null | undefined,
  name: string,
): Member | undefined {
  return fields && Object.hasOwn(fields, name) ? fields[name] : undefined;
}

/** The value at a path such as `lines[2].iban`. Undefined if the keys of a map make it fit several. */
export function valueAt(input: Values, path: string): Value | undefined {
  const found = valuesAt(input, `.${path}`);
  return found.length === 1 ? found[0] : undefined;
}

function valuesAt(value: Value, path: string): Value[] {
  if (typeof value !== 'object' || value === null) return path === '' ? [value] : [];
  return Object.entries<Value>(value).flatMap(([name, member]) =>
    [`.${name}`, `[${name}]`]
      .filter((step) => path.startsWith(step))
      .flatMap((step) => valuesAt(member, path.slice(step.length))),
  );
}
