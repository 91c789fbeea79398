/**
 * Compares three things: the tables as they were at the last run, the tables now, and the contract as its author
 * left it. Only what changed in the database is carried over, and never over something that the author changed.
 */
import type { Contract, Entity, SourceFile } from '../../../../core/contract/contract.js';
import { showTable } from '../../../../store/tables/problem.js';
import { ContractEditor, inline, parseText, type Edit, type Path, type Value } from '../contract-editor.js';
import {
  entityOf,
  fieldsOf,
  headOf,
  labelOf,
  nameEntities,
  nameFields,
  type EntityNames,
  type Keys,
  type TableField,
} from './table-entity.js';
import type { LeftOut, TableOutline } from './table-outline.js';

export const newEntitiesFile = 'tables.yaml';

/** By `showTable`. */
export type Outlines = ReadonlyMap<string, TableOutline>;

export interface Change {
  /** What happened in the database, a line for each table or column. */
  readonly lines: readonly string[];
  readonly edits: readonly Edit[];
  /** Why the contract does not follow it, or not wholly. */
  readonly kept?: string | undefined;
}

/** An entity with a `table`, and its keys as they are written. */
interface Written {
  readonly entity: Entity;
  readonly file: string;
  readonly keys: Keys;
}

export class TableMerge {
  readonly changes: Change[] = [];
  readonly leftOut: LeftOut[] = [];
  readonly #editor: ContractEditor;
  readonly #written: Written[];
  readonly #namesBefore: EntityNames;
  readonly #names: EntityNames;

  /** `contract` is absent if the folder has none yet. */
  constructor(
    private readonly contract: Contract | undefined,
    before: Outlines,
    now: Outlines,
  ) {
    this.#editor = new ContractEditor(contract?.files ?? []);
    this.#written = contract ? contract.files.flatMap((file) => writtenIn(file, contract)) : [];
    const tableOf = ({ entity }: Written): string => (entity.table ? showTable(entity.table) : '');
    this.#namesBefore = new Map(this.#written.toReversed().map((each) => [tableOf(each), each.entity.name]));

    const added = [...now].flatMap(([table, outline]) =>
      before.has(table) || this.#namesBefore.has(table) ? [] : outline,
    );
    const taken = new Set([...(contract?.entities.keys() ?? []), ...(contract?.actions.keys() ?? [])]);
    const kept = [...this.#namesBefore].filter(([table]) => now.has(table) || !before.has(table));
    this.#names = new Map([...kept, ...nameEntities(added, taken)]);
    this.#addTables(added);

    const dropped: Written[] = [];
    for (const written of this.#written) {
      const [old, outline] = [before.get(tableOf(written)), now.get(tableOf(written))];
      // With no earlier run to compare with, whatever the entity lacks may have been left out on purpose.
      if (outline) this.#mergeTable(written, old ?? outline, outline);
      else if (old) dropped.push(written);
    }
    for (const [table, old] of before) {
      const written = dropped.filter((each) => tableOf(each) === table);
      for (const each of written) this.#dropTable(each, old);
      if (this.#namesBefore.has(table)) continue;
      if (now.has(table)) this.leftOut.push({ table, why: 'You removed its entity.' });
      else this.changes.push({ lines: [`- ${table}`], edits: [] });
    }
  }

  /** They may refer to each other, so they are one change. */
  #addTables(tables: readonly TableOutline[]): void {
    if (tables.length === 0) return;
    const nameOf = (table: TableOutline): string => this.#names.get(showTable(table)) ?? '';
    for (const table of tables) this.#noteReferences(table);
    this.changes.push({
      lines: tables.map((table) => `+ ${showTable(table)} as ${nameOf(table)}`),
      edits: tables.map((table) => ({
        file: newEntitiesFile,
        path: ['entities', nameOf(table)],
        value: entityOf(table, this.#names),
      })),
    });
  }

  #noteReferences(outline: TableOutline): void {
    const fields = fieldsOf(outline, this.#names);
    for (const { columns, table } of outline.references) {
      if (fields.get(labelOf(columns))?.definition.type === 'reference') continue;
      this.leftOut.push({
        table: `${showTable(outline)}, reference from ${labelOf(columns)} to ${table}`,
        why: this.#names.has(table)
          ? 'One of its columns is in another reference, or was left out.'
          : 'That table has no entity.',
      });
    }
  }

  #dropTable({ entity, file, keys }: Written, old: TableOutline): void {
    const isAsWritten = isSame(keys, entityOf(old, this.#namesBefore));
    this.#remove(`- ${showTable(old)}`, file, ['entities', entity.name], isAsWritten);
  }

  #mergeTable(written: Written, old: TableOutline, outline: TableOutline): void {
    const { entity, file, keys } = written;
    const table = showTable(outline);
    const path = ['entities', entity.name];
    this.#mergeKeys(table, file, path, [headOf(old), headOf(outline), keys]);

    const [before, now] = [fieldsOf(old, this.#namesBefore), fieldsOf(outline, this.#names)];
    const named = new Set<string>();
    for (const { name, columns = [] } of entity.fields.values()) {
      const label = labelOf(columns);
      const [oldField, field] = [before.get(label), now.get(label)];
      const own = definitionOf((keys.fields as Keys)[name]);
      const fieldPath = [...path, 'fields', name];
      const isGone = columns.some((column) => !outline.columns.some((each) => each.name === column));
      if (oldField && field)
        this.#mergeKeys(`${table}.${label}`, file, fieldPath, [oldField.definition, field.definition, own]);
      if (oldField && isGone)
        this.#remove(`- ${table}.${label}`, file, fieldPath, isSame(own, oldField.definition));
      else for (const column of columns) named.add(column);
    }

    const wasThere = new Set(old.columns.map(({ name }) => name));
    const unnamed = [...now.values()].filter(({ columns }) => !columns.some((column) => named.has(column)));
    const isNew = ({ columns }: TableField): boolean => columns.some((column) => !wasThere.has(column));
    for (const field of unnamed.filter((each) => !isNew(each)))
      this.leftOut.push({
        table,
        column: field.columns[0],
        why: `${entity.name} has no field for it, and it is not new.`,
      });
    this.#addFields(written, table, unnamed.filter(isNew));

    const hadField = new Set([...entity.fields.values()].map(({ columns = [] }) => labelOf(columns)));
    for (const [label, { columns }] of before) {
      const isGone = !outline.columns.some(({ name }) => columns.includes(name));
      if (isGone && !hadField.has(label)) this.changes.push({ lines: [`- ${table}.${label}`], edits: [] });
    }
  }

  #addFields({ entity, file }: Written, table: string, fields: readonly TableField[]): void {
    const path = ['entities', entity.name, 'fields'];
    const kept = this.#whyNoNewField(entity) ?? (this.#editor.isEditable(file, path) ? undefined : shared);
    for (const [index, [name, value]] of nameFields(fields, new Set(entity.fields.keys())).entries()) {
      this.changes.push({
        lines: [`+ ${table}.${labelOf(fields[index]?.columns ?? [])} as ${entity.name}.${name}`],
        edits: kept ? [] : [{ file, path: [...path, name], value }],
        kept: kept && `${kept} To add it, write in ${file}: ${name}: ${inline(value)}`,
      });
    }
  }

  /** A grant covers every field, so a new one would give agents a column that nobody chose to give them. */
  #whyNoNewField({ name }: Entity): string | undefined {
    for (const role of this.contract?.roles.values() ?? []) {
      const create = role.grants.get(`${name}.create`);
      if (role.kind === 'agent' && (role.grants.has(`${name}.read`) || (create && !create.fields)))
        return `Not added, since the agent role ${role.name} could then read or set it.`;
    }
    return undefined;
  }

  #mergeKeys(label: string, file: string, path: Path, [old, now, own]: readonly [Keys, Keys, Keys]): void {
    const changed = [...new Set([...Object.keys(old), ...Object.keys(now)])].filter(
      (key) => !isSame(old[key], now[key]),
    );
    if (changed.length === 0) return;
    const open = changed.filter((key) => !isSame(own[key], now[key]));
    // The options of a type mean nothing beside another type.
    const isOfType = (key: string): boolean => key !== 'optional' && key !== 'description';
    const isEdited = (key: string): boolean => !isSame(own[key], old[key]);
    const keepsType = isEdited('type') || open.filter(isOfType).some(isEdited);
    const isEditable = this.#editor.isEditable(file, path);
    const followed = open.filter((key) => isEditable && !(isOfType(key) ? keepsType : isEdited(key)));
    const shown = changed.map((key) =>
      key === 'description' ? 'its comment' : `${key} ${inline(old[key])} → ${inline(now[key])}`,
    );
    this.changes.push({
      lines: [`~ ${label}: ${shown.join(', ')}`],
      edits: followed.map((key) => ({ file, path: [...path, key], value: now[key] })),
      kept:
        followed.length === open.length
          ? undefined
          : isEditable
            ? `Kept your edit of ${placeOf(file, path)}.`
            : shared,
    });
  }

  #remove(line: string, file: string, path: Path, isAsWritten: boolean): void {
    const isFree =
      isAsWritten && this.#editor.isEditable(file, path) && !this.#editor.hasComments(file, path);
    this.changes.push({
      lines: [line],
      edits: isFree ? [{ file, path }] : [],
      kept: isFree ? undefined : `Kept ${placeOf(file, path)}, since you edited it.`,
    });
  }
}

const shared = 'Not changed, since that part of the file is shared through a YAML anchor.';

function placeOf(file: string, path: Path): string {
  return `${path.filter((_, depth) => depth % 2 === 1).join('.')} in ${file}`;
}

function writtenIn({ path, text }: SourceFile, { entities }: Contract): Written[] {
  const contents = parseText(text).toJS({ maxAliasCount: -1 }) as { entities?: Record<string, Keys> } | null;
  return Object.entries(contents?.entities ?? {}).flatMap(([name, keys]) => {
    const entity = entities.get(name);
    return entity?.table ? { entity, file: path, keys } : [];
  });
}

/** A field's keys without `column`, which only follows from its name. */
function definitionOf(value: Value | undefined): Keys {
  return typeof value === 'string' ? { type: value } : { ...(value as Keys), column: undefined };
}

/** A file's numbers and booleans are read as text, and the order of keys means nothing. */
function isSame(a: Value | undefined, b: Value | undefined): boolean {
  if (typeof a !== 'object' || typeof b !== 'object')
    return typeof a !== 'object' && typeof b !== 'object' && a?.toString() === b?.toString();
  return [...Object.keys(a), ...Object.keys(b)].every((key) => isSame(ownKey(a, key), ownKey(b, key)));
}

function ownKey(value: object, key: string): Value | undefined {
  return Object.hasOwn(value, key) ? (value as Keys)[key] : undefined;
}
