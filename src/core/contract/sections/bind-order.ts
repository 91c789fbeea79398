import assert from 'node:assert';
import type { Field } from '../contract.js';
import type { Report } from '../report.js';
import { quoted } from '../wording.js';

/** The bound fields, each after the bound fields that it reads. */
export function orderBoundFields(fields: ReadonlyMap<string, Field>, report: Report): Field[] {
  const ordered = new Set<Field>();
  const path: string[] = [];

  const visit = (field: Field | undefined): void => {
    if (!field?.bind || ordered.has(field)) return;
    if (path.includes(field.name)) {
      const at = report.places.get(field.bind);
      assert(at);
      const cycle = [...path.slice(path.indexOf(field.name)), field.name];
      report.add(at, {
        code: 'bind_cycle',
        message:
          cycle.length === 2
            ? `${quoted(field.name)} is derived from itself.`
            : `These fields are derived from each other: ${cycle.map(quoted).join(' → ')}.`,
        hint: `Derive it from other fields, or read the stored value as ${quoted(`old.${field.name}`)}.`,
      });
      return;
    }
    path.push(field.name);
    for (const name of [...field.bind.variables].sort()) visit(fields.get(name));
    path.pop();
    ordered.add(field);
  };

  for (const field of fields.values()) visit(field);
  return [...ordered];
}
