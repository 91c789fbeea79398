import type { Entity } from '../contract.js';
import type { Report } from '../report.js';
import { readDecimal, readKeys, readText, reportWrongType, type Keys } from '../yaml/read.js';

const [minLength, defaultLength, maxLength] = [6, 10, 12];

/** An entity's `id`. Twelve characters hold 60 bits, which is about all the chance that their seed has. */
export function readShortIds({ id, table }: Keys<'id' | 'table'>, report: Report): Pick<Entity, 'shortIds'> {
  if (id?.kind !== 'mapping') {
    reportWrongType(id, 'a mapping', 'Write it like `{ prefix: R-, length: 8 }`.', report);
    return {};
  }
  if (table) {
    report.add(id.at, {
      code: 'misplaced_key',
      message: "`id` does not apply to an entity with a `table`, whose ids are its rows' keys.",
      hint: "Give the key's column a default in the database.",
    });
  }
  const keys = readKeys(id, ['prefix', 'length'], '`id`', report) ?? {};
  const prefix = readText(keys.prefix, report);
  if (prefix && !/^[\w-]{1,32}$/.test(prefix.text)) {
    report.add(prefix.at, {
      code: 'invalid_value',
      message: 'This cannot start an id.',
      hint: 'Use up to 32 letters, digits, `_` and `-`.',
    });
  }
  const length = Number(readDecimal(keys.length, report) ?? defaultLength);
  if (keys.length && !(Number.isInteger(length) && length >= minLength && length <= maxLength)) {
    report.add(keys.length.at, {
      code: 'invalid_number',
      message: `A short id has from ${minLength} to ${maxLength} characters after its prefix.`,
      hint: 'Fewer would be easy to guess. For more, leave `id` out, which gives UUIDs.',
    });
  }
  return { shortIds: { prefix: prefix?.text ?? '', length } };
}
