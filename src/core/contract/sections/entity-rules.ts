import type { Draw, Entity, Field, Role } from '../contract.js';
import type { Report } from '../report.js';
import { typeOfShape } from '../shape-type.js';
import { readBoolean, readKeys, reportWrongType } from '../yaml/read.js';
import { readWaivers } from './waivers.js';
import { readChecks } from './checks.js';
import { readDraw } from './draws-down.js';
import type { EntityOutline, FieldOutline } from './entity-outline.js';
import { condition, readExpression } from './expression.js';
import type { Declarations } from './declarations.js';
import { readColumns } from './table.js';
import { readTransitions } from './transitions.js';
import assert from 'node:assert';
import { quoted } from '../wording.js';

/** An entity without what other entities and the roles add to it. */
export type UnlinkedEntity = Omit<Entity, 'drawnBy' | 'referredBy' | 'indexedFields'>;

const bindingKeys = ['bind', 'immutable_after_set', 'assert', 'draws_down'] as const;

export function readEntityRules(
  entity: EntityOutline,
  declarations: Declarations,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): UnlinkedEntity {
  const fields = new Map<string, Field>();
  const draws: Draw[] = [];
  for (const [name, outline] of entity.fields) {
    const { field, draw } = readField(outline, entity, declarations, roles, report);
    report.places.set(field, outline.at);
    fields.set(name, field);
    if (draw) draws.push(draw);
  }
  return {
    name: entity.name,
    ...readWaivers(entity.agentWritable, { entity }, declarations, report),
    ...(entity.tenantColumn !== undefined && { tenantColumn: entity.tenantColumn }),
    ...(entity.shortIds && { shortIds: entity.shortIds }),
    ...(entity.description && { description: entity.description }),
    ...(entity.renamedFrom && { renamedFrom: entity.renamedFrom }),
    ...(entity.removed && { removed: entity.removed }),
    ...(entity.table && { table: entity.table }),
    ...(entity.key && { key: entity.key }),
    fields,
    boundFields: orderBoundFields(fields, report),
    checks: readChecks(
      declarations.checks.resolve(entity.checks, report),
      'an entity',
      declarations.forRule(entity),
      roles,
      report,
    ),
    draws,
  };
}

function readField(
  outline: FieldOutline,
  entity: EntityOutline,
  declarations: Declarations,
  roles: ReadonlyMap<string, Role>,
  report: Report,
): { field: Field; draw: Draw | undefined } {
  // A blank `param_binding:` is more likely a rule that was lost than one that is meant to be empty.
  const isMapping = outline.binding?.kind === 'mapping';
  if (!isMapping)
    reportWrongType(outline.binding, 'a mapping', 'Write it like `{ bind: actor.id }`.', report);
  const keys = (isMapping && readKeys(outline.binding, bindingKeys, '`param_binding`', report)) || {};

  const type = typeOfShape(outline.field.shape);
  const bind = keys.bind && readExpression(keys.bind, declarations.forRule(entity), type, report);
  const assert =
    keys.assert && readExpression(keys.assert, declarations.forRule(entity, type), condition, report);
  const immutableAfterSet = readBoolean(keys.immutable_after_set, report) ?? false;
  if (entity.isInput && keys.immutable_after_set) {
    report.add(keys.immutable_after_set.at, {
      code: 'misplaced_key',
      message: '`immutable_after_set` does not apply to an input, which is never stored.',
      hint: 'Move it to the field that an effect writes.',
    });
  }
  const transitions =
    outline.transitions && readTransitions(outline, declarations.forRule(entity), roles, report);
  const columns = readColumns(outline.field, outline.column, entity, report);
  return {
    field: {
      ...outline.field,
      ...(columns && { columns }),
      ...(bind && { bind }),
      ...(assert && { assert }),
      immutableAfterSet,
      ...readWaivers(outline.agentWritable, { entity, field: outline.field }, declarations, report),
      ...(transitions && { transitions }),
    },
    draw: readDraw(keys.draws_down, outline, entity, declarations, report),
  };
}

/** The bound fields, each after the bound fields that it reads. */
function orderBoundFields(fields: ReadonlyMap<string, Field>, report: Report): Field[] {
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
