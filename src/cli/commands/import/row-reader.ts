import { inspectValue } from '../../../core/contract/field-value.js';
import { isRecordId } from '../../../core/decision/state/term.js';
import { maxIdCharacters } from '../../../core/expression/bounds.js';
import { suggestion } from '../../../core/expression/suggest.js';
import { JsonNumber, type Json } from '../../../core/values/json.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { Column, Layout } from '../../../server/api/imports/layout.js';
import { cellReader, readNotation, type CellReader, type Notation } from './cell.js';
import { fitsOneRequest } from './import-client.js';
import type { SourceRow } from './source.js';

const maxShownCharacters = 40;

export interface Cause {
  readonly field: string | null;
  readonly message: string;
}

export interface ReadRow {
  readonly line: number;
  readonly item?: string;
  readonly id?: string;
  /** The row as it is sent to the service. Empty if the row is refused. */
  readonly json: string;
  readonly causes: readonly Cause[];
}

/** Checks rows against the entity's shapes. `hasCells`: its values are a spreadsheet's cells, and not JSON. */
export class RowReader {
  readonly #columns: ReadonlyMap<string, Column>;
  readonly #cellReaders = new Map<string, CellReader>();
  /** A sensitive value may have slipped into any column. */
  readonly #showsValues: boolean;

  constructor(
    private readonly layout: Layout,
    private readonly notation: Notation,
    hasCells: boolean,
  ) {
    this.#columns = new Map(layout.fields.map((field) => [field.name, field]));
    this.#showsValues = layout.fields.every(({ sensitive }) => !sensitive);
    if (!hasCells) return;
    this.#cellReaders.set('id', cellReader({ type: 'reference', entity: layout.entity }, notation));
    for (const { name, shape } of layout.fields) this.#cellReaders.set(name, cellReader(shape, notation));
  }

  read({ line, item, values, fault }: SourceRow): ReadRow {
    if (fault) return { line, item, json: '', causes: [{ field: null, message: fault }] };
    const causes: Cause[] = [];
    const id = this.#readId(values.get('id') ?? null, causes);
    const input: Record<string, Json> = {};
    const unset: string[] = [];
    for (const [name, given] of values) {
      if (name === 'id') continue;
      const column = this.#columns.get(name);
      if (!column) {
        const hint = suggestion(name, this.#columns.keys());
        const message = `"${name.slice(0, maxShownCharacters)}" is no field of ${this.layout.entity}; --ignore skips a key. ${hint}`;
        causes.push({ field: null, message });
      } else if (given !== null) {
        const value = this.#readField(column, given, causes);
        if (value !== undefined) input[name] = value;
      } else if (!column.bound) {
        if (column.optional) unset.push(name);
        else if (!column.defaulted)
          causes.push({ field: name, message: `${name} is required, but is empty.` });
      }
    }
    const json = stringifyJson({ id, input, unset });
    if (!fitsOneRequest(json)) causes.push({ field: null, message: 'The row is too large for one request.' });
    return { line, item, id, json: causes.length > 0 ? '' : json, causes };
  }

  #readId(given: Json, causes: Cause[]): string | undefined {
    const isWhole = given instanceof JsonNumber && /^\d+$/.test(given.text);
    const id = this.#readCell('id', isWhole ? given.text : given, causes);
    if (id === undefined || (typeof id === 'string' && isRecordId(id))) return id;
    const advice = `must be text of 1 to ${maxIdCharacters} characters, with no control character`;
    causes.push(this.#cause('id', given, given === null ? 'is missing' : advice));
    return undefined;
  }

  #readField({ name, shape }: Column, given: Json, causes: Cause[]): Json | undefined {
    const value = this.#readCell(name, given, causes);
    if (value === undefined) return undefined;
    for (const { advice, path, part } of inspectValue(shape, value).misfits) {
      causes.push(path ? this.#cause(name, part ?? null, advice, path) : this.#cause(name, given, advice));
    }
    return value;
  }

  #readCell(name: string, given: Json, causes: Cause[]): Json | undefined {
    const read = this.#cellReaders.get(name);
    const shape = this.#columns.get(name)?.shape;
    const parsed =
      read && typeof given === 'string'
        ? read(given)
        : shape
          ? readNotation(shape, given, this.notation)
          : { value: given };
    if ('value' in parsed) return parsed.value;
    causes.push(this.#cause(name, given, parsed.advice));
    return undefined;
  }

  #cause(field: string, given: Json, advice: string, path = ''): Cause {
    const text = stringifyJson(given);
    const shows = this.#showsValues && given !== null && text.length <= maxShownCharacters;
    return { field, message: `${field}${path} ${shows ? `${text} ` : ''}${advice}.` };
  }
}
