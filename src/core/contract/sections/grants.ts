import type { Expression } from '../../expression/expression.js';
import { closest } from '../../expression/suggest.js';
import type { Grant, TokenKind } from '../contract.js';
import { readConditionProblems } from '../read-condition.js';
import type { Report } from '../report.js';
import { listed, quoted } from '../wording.js';
import { locateSpan } from '../yaml/locate-span.js';
import { readKeys, readTextList, reportMissing, reportWrongType, type Keys } from '../yaml/read.js';
import { booleanOf, typeOfTree, type Entry, type Scalar, type Tree } from '../yaml/tree.js';
import { findField, type EntityOutline } from './entity-outline.js';
import { condition, readExpression, reportProblems } from './expression.js';
import type { Declarations } from './declarations.js';
import { reportUnknownEntity } from './shape.js';
import { systemGrants } from './system-grants.js';
import { compareText } from '../diagnostic.js';

const verbs = ['create', 'read', 'update', 'delete'];

interface Target {
  readonly entity: EntityOutline;
  /** Empty for a named action or a query, whose input stands as the entity. */
  readonly verb: string;
}

/** Writes `order.*` out as a grant for each operation that has none of its own. Its `fields` are for those that take them. */
export function withoutWildcards(entries: readonly Entry[]): Entry[] {
  const written = new Set(entries.map(({ key }) => key.text));
  const expanded = entries.flatMap(({ key, value }): Entry[] => {
    if (!key.text.endsWith('.*')) return [{ key, value }];
    const grants = verbs.map((verb) => ({
      key: { ...key, text: key.text.slice(0, -1) + verb },
      value: verb === 'create' || verb === 'update' ? value : withoutFields(value),
    }));
    // `audit.*` must not come to mean `audit.read`, so it is left to be refused as it stands.
    if (grants.some((grant) => systemGrants.includes(grant.key.text))) return [{ key, value }];
    return grants.filter((grant) => !written.has(grant.key.text));
  });
  return expanded.sort((a, b) => compareText(a.key.text, b.key.text));
}

function withoutFields(grant: Tree): Tree {
  if (grant.kind !== 'mapping' || !grant.entries.has('fields')) return grant;
  const entries = new Map([...grant.entries].filter(([name]) => name !== 'fields'));
  return entries.size > 0
    ? { ...grant, entries }
    : { kind: 'scalar', text: 'true', style: 'plain', at: grant.at };
}

export function readGrant(
  entry: Entry,
  kind: TokenKind | undefined,
  declarations: Declarations,
  report: Report,
): Grant | undefined {
  const { key, value } = entry;
  if (systemGrants.includes(key.text)) return readSystemGrant(entry, kind, report);
  const target = readTarget(key, declarations, report);
  if (!target || value.kind === 'faulty') return undefined;
  if (value.kind === 'sequence' || typeOfTree(value) === 'null') {
    reportWrongType(value, 'a grant', 'Write `true`, a condition, or `{ when: …, fields: […] }`.', report);
    return undefined;
  }

  const keys: Keys<'when' | 'fields'> | undefined =
    value.kind === 'mapping' ? readKeys(value, ['when', 'fields'], 'a grant', report) : { when: value };
  if (value.kind === 'mapping' && value.entries.size === 0)
    reportMissing(key.at, 'This grant', 'when', 'true', report);
  if (kind === 'agent' && target.verb === 'update' && !keys?.fields && booleanOf(value) !== false) {
    report.add(key.at, {
      code: 'missing_fields',
      message: "An agent role's update must list the fields that it may change.",
      hint: 'Write `{ when: <condition>, fields: [<field>, …] }`, so that a field added later stays closed.',
    });
  }
  const when = keys?.when && readCondition(keys.when, target, declarations, report);
  const fields = keys?.fields && readFields(keys.fields, target, report);
  return { ...(when && { when }), ...(fields && { fields }) };
}

function readSystemGrant({ key, value }: Entry, kind: TokenKind | undefined, report: Report): Grant {
  if (kind === 'agent') {
    report.add(key.at, {
      code: 'grant_not_for_agents',
      message: `An agent role cannot hold ${quoted(key.text)}.`,
      hint: 'Give it to a role of the kind `human` or `service`.',
    });
  } else if (booleanOf(value) === false) {
    reportFalseGrant(value, report);
  } else if (!booleanOf(value) && value.kind !== 'faulty') {
    report.add(value.at, {
      code: 'invalid_grant',
      message: `${quoted(key.text)} takes no condition and no fields.`,
      hint: 'Write `true`.',
    });
  }
  return {};
}

function readTarget(key: Scalar, declarations: Declarations, report: Report): Target | undefined {
  const action = declarations.actions.get(key.text);
  const input = action?.input ?? declarations.queries.get(key.text);
  if (input) return { entity: input, verb: '' };
  const dot = key.text.lastIndexOf('.');
  const name = dot < 0 ? key.text : key.text.slice(0, dot);
  const verb = key.text.slice(name.length + 1);
  const entity = declarations.entities.get(name);
  if (entity && verbs.includes(verb)) return { entity, verb };

  const systemGrant = entity ? undefined : closest(key.text, systemGrants);
  if (
    !entity &&
    !declarations.actions.has(name) &&
    verbs.includes(verb) &&
    (!systemGrant || closest(name, [...declarations.entities.keys()]))
  ) {
    const at = locateSpan(key, { start: 0, end: dot }, report.textOf(key.at.file));
    reportUnknownEntity(name, at, declarations.entities.keys(), report);
    return undefined;
  }
  const meantVerb = closest(verb, verbs);
  if (dot < 0 && report.mayBeDefined(name)) return undefined;
  const meantAction = entity
    ? undefined
    : closest(name, [...declarations.actions.keys(), ...declarations.queries.keys()]);
  const meant = systemGrant ?? meantAction ?? (meantVerb && `${name}.${meantVerb}`);
  report.add(key.at, {
    code: 'unknown_grant',
    message: `${quoted(key.text)} is not a grant.`,
    hint: meant
      ? `Did you mean ${quoted(meant)}?`
      : `Write an entity, a dot and one of ${listed([...verbs, '*'])}; the name of an action; or one of ${listed(systemGrants)}.`,
  });
  return undefined;
}

function readCondition(
  tree: Tree,
  { entity, verb }: Target,
  declarations: Declarations,
  report: Report,
): Expression | undefined {
  if (booleanOf(tree) === false) reportFalseGrant(tree, report);
  if (booleanOf(tree) !== undefined) return undefined;
  const when = readExpression(tree, declarations.forGrant(entity), condition, report);
  if (when && verb === 'read' && tree.kind === 'scalar')
    reportProblems(readConditionProblems(when), tree, report);
  return when;
}

function reportFalseGrant(tree: Tree, report: Report): void {
  report.add(tree.at, {
    code: 'invalid_grant',
    message: 'A grant cannot be `false`: it would not take away what another role grants.',
    hint: 'Remove the grant. Whatever is not granted is denied.',
  });
}

function readFields(tree: Tree, { entity, verb }: Target, report: Report): Set<string> | undefined {
  if (verb !== 'create' && verb !== 'update') {
    report.add(tree.at, {
      code: 'misplaced_key',
      message: verb
        ? `\`fields\` does not apply to \`${verb}\`, which covers the whole record.`
        : '`fields` does not apply to a named action, whose effects say what it writes.',
      hint: 'Remove it. Only `create` and `update` take `fields`.',
    });
    return undefined;
  }
  const names = readTextList(tree, report) ?? [];
  return new Set(names.flatMap(({ text, at }) => findField(entity, text, at, report)?.name ?? []).sort());
}
