import type { Expression, ExpressionProblem } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { mapChildren, nodesIn } from '../../expression/walk.js';
import { defaultQueryItems, maxQueryHops, maxQueryItems } from '../bounds.js';
import type { Location } from '../diagnostic.js';
import type { Query, Step } from '../query.js';
import { domainOf, readConditionProblems } from '../read-condition.js';
import type { Report } from '../report.js';
import { typeOfShape } from '../shape-type.js';
import { quoted } from '../wording.js';
import {
  readCount,
  readEntries,
  readKeys,
  readOneOrMore,
  readProse,
  readText,
  reportMissing,
  type Keys,
} from '../yaml/read.js';
import type { Entry, Scalar, Tree } from '../yaml/tree.js';
import type { Declarations } from './declarations.js';
import { findField, readFieldOutlines, type EntityOutline } from './entity-outline.js';
import { condition, readExpression, reportProblems } from './expression.js';
import { checkName } from './names.js';
import { reportUnknownEntity } from './shape.js';
import type { TypeReader } from './type-reader.js';

const queryKeys = ['description', 'input', 'from', 'where', 'order', 'limit', 'fields'] as const;

/** A query's input types, with the rest still unread. */
export interface QueryOutline {
  readonly input: EntityOutline;
  readonly keys: Keys<(typeof queryKeys)[number]> | undefined;
}

/** `taken` are the names of entities and actions. */
export function readQueryOutlines(
  entries: readonly Entry[],
  taken: readonly string[],
  types: TypeReader,
  report: Report,
): QueryOutline[] {
  return entries.map(({ key, value }) => {
    const name = key.text;
    checkName(
      key,
      'a query',
      taken.includes(name) ? 'an entity or an action has that name' : undefined,
      report,
    );
    const keys = readKeys(value, queryKeys, 'a query', report);
    const fields = readFieldOutlines(
      keys && readEntries(keys.input, report),
      'an input',
      key.at,
      types,
      report,
    );
    for (const { field, binding, at } of fields.values()) {
      if (!binding && !field.sensitive) continue;
      report.add(at, {
        code: 'misplaced_key',
        message: `${binding ? '`param_binding`' : '`sensitive`'} does not apply to a query's input, which is only compared.`,
        hint: 'Remove it. `where` can read `actor` and `now` itself.',
      });
    }
    return { input: { name, isInput: true, fields, at: key.at }, keys };
  });
}

export function readQuery(
  { input, keys }: QueryOutline,
  declarations: Declarations,
  report: Report,
): Query | undefined {
  if (keys && !keys.from) reportMissing(input.at, 'A query', 'from', '<entity>', report);
  const from = readText(keys?.from, report);
  const entity = from && declarations.entities.get(from.text);
  if (from && !entity) reportUnknownEntity(from.text, from.at, declarations.entities.keys(), report);
  if (!keys || !entity) return undefined;

  const paths = new Paths(entity, declarations, report);
  const description = readProse(keys.description, report);
  const where = keys.where && readWhere(keys.where, input, paths, report);
  const limit = readCount(keys.limit, maxQueryItems, report) ?? defaultQueryItems;
  if (keys.limit && limit === 0)
    report.add(keys.limit.at, {
      code: 'invalid_number',
      message: 'This query would find nothing.',
      hint: 'Use 1 or more.',
    });
  const shown = [...entity.fields].flatMap(([text, { field, at }]) =>
    field.sensitive ? [] : [{ text, at }],
  );
  const fields = (keys.fields ? (readOneOrMore(keys.fields, report) ?? []) : shown)
    .filter(({ text, at }) => text !== 'id' && paths.add(text, at))
    .map(({ text }) => text);

  const query: Query = {
    name: input.name,
    ...(description && { description }),
    input: new Map([...input.fields].map(([name, { field }]) => [name, field])),
    entity: entity.name,
    ...(where && { where }),
    order: (readOneOrMore(keys.order, report) ?? []).flatMap((key) => readOrder(key, paths, report)),
    limit,
    fields,
    paths: paths.found,
  };
  report.places.set(query, (keys.where ?? keys.order ?? input).at);
  return query;
}

/** The paths that one query names. */
class Paths {
  readonly found = new Map<string, Step[]>();

  constructor(
    readonly entity: EntityOutline,
    readonly declarations: Declarations,
    private readonly report: Report,
  ) {}

  /** The field at the end of the path, unless the path is faulty. */
  add(path: string, at: Location): Step['field'] | null {
    const refuse = (code: string, message: string, hint: string): null => {
      this.report.add(at, { code, message, hint });
      return null;
    };
    const names = path.split('.');
    if (names.length > maxQueryHops + 1)
      return refuse(
        'invalid_path',
        `A path follows at most ${maxQueryHops} references.`,
        'Start the query from another entity.',
      );

    const steps: Step[] = [];
    for (const name of names) {
      const last = steps.at(-1)?.field;
      if (last && last.shape.type !== 'reference')
        return refuse(
          'invalid_path',
          `${quoted(last.name)} is not a reference, so a query cannot follow it.`,
          'Name the whole field.',
        );
      const entity =
        last?.shape.type === 'reference' ? this.declarations.entities.get(last.shape.entity) : this.entity;
      const field = entity && findField(entity, name, at, this.report);
      if (!entity || !field) return null;
      if (field.sensitive)
        return refuse(
          'sensitive_use',
          `${quoted(`${entity.name}.${name}`)} is sensitive, so a query cannot match, order by or show it.`,
          'Leave it out.',
        );
      steps.push({ entity: entity.name, field });
    }
    this.found.set(path, steps);
    return steps.at(-1)?.field ?? null;
  }
}

function readOrder({ text, at }: Scalar, paths: Paths, report: Report): Query['order'] {
  const [, path, direction] = /^(\S+)(?: +(asc|desc))?$/i.exec(text) ?? [];
  const descending = direction?.toLowerCase() === 'desc';
  if (path === 'id') return [{ field: path, domain: 'text', descending }];
  const isSigned = path === undefined || /^[+-]/.test(path);
  const field = isSigned ? undefined : paths.add(path, at);
  const domain = field && domainOf(typeOfShape(field.shape));
  if (path && domain) return [{ field: path, domain, descending }];
  if (isSigned || field) {
    const hint = 'Name a field that holds one value, as in `price` or `departs_at desc`.';
    report.add(at, { code: 'invalid_order', message: `Records cannot be ordered by ${quoted(text)}.`, hint });
  }
  return [];
}

function readWhere(tree: Tree, input: EntityOutline, paths: Paths, report: Report): Expression | undefined {
  const ofRecord = paths.declarations.forGrant(paths.entity);
  const inputs = [...input.fields].map(
    ([name, { field }]) => [name, { type: typeOfShape(field.shape), optional: field.optional }] as const,
  );
  const variables = new Map([...inputs, ...ofRecord.variables]);
  const written = readExpression(tree, { ...ofRecord, variables }, condition, report);
  if (!written || tree.kind !== 'scalar') return undefined;

  const where = { ...written, node: withPaths(written.node) };
  const problems: ExpressionProblem[] = [];
  for (const node of nodesIn(where.node)) {
    if (node.kind !== 'select' || node.member === 'id') continue;
    if (isRecord(node.target)) paths.add(node.member, report.placeOfSpan(written, node.span));
    else if (node.target.type.kind === 'record') {
      problems.push({
        code: 'read_through_reference',
        message: 'A query follows references only from `record`.',
        hint: 'Take the value as an input of its own, or compare the reference itself.',
        span: node.span,
      });
    }
  }
  const unsupported = readConditionProblems(where).map((problem) => ({
    ...problem,
    message: problem.message.replace('A read condition', "A query's `where`"),
  }));
  reportProblems(problems.length > 0 ? problems : unsupported, tree, report);
  return where;
}

/** Makes `record.flight.origin` the one member `flight.origin` of `record`, so that it reads as a column. */
function withPaths(root: Node): Node {
  if (root.kind === 'comprehension' && root.variable === 'record') return root;
  const node = mapChildren(root, withPaths);
  if (node.kind !== 'select' || node.member === 'id') return node;
  const { target } = node;
  return target.kind === 'select' && target.type.kind === 'record' && isRecord(target.target)
    ? { ...node, target: target.target, member: `${target.member}.${node.member}` }
    : node;
}

function isRecord(node: Node): boolean {
  return node.kind === 'variable' && node.name === 'record';
}
