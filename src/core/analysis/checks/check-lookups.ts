import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import type { Action, Contract, Entity, Operation, Role } from '../../contract/contract.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';
import { assignedIn, conditionsOf } from '../../contract/expressions.js';
import { selfVariable } from '../../expression/referrers.js';

/** Without a read grant, a scoped lookup can still block, but whatever must find a record never does. */
export function checkLookups(contract: Contract, report: Report): void {
  checkBoundReferrers(contract, report);
  const named = [...contract.actions.values()].filter((action) => action.kind === 'named');
  const conditions = new Set([
    ...[...contract.entities.values(), ...named.map(({ input }) => input)].flatMap(conditionsOf),
    ...named.flatMap(({ checks }) => checks.map(({ assert }) => assert)),
  ]);
  for (const role of contract.roles.values()) {
    if (role.kind !== 'agent') continue;
    const reported = new Set<string>();
    const seenWrites = new Set<string>();
    for (const [name, grant] of role.grants) {
      const action = contract.actions.get(name);
      const grantAt = report.places.get(grant);
      if (!action || !grantAt) continue;
      for (const expression of expressionsRunBy(action, role, contract, seenWrites)) {
        for (const { entity, span } of needyLookupsIn(expression.node, conditions.has(expression))) {
          if (role.grants.has(`${entity}.read`) || reported.has(entity)) continue;
          reported.add(entity);
          report.add(report.placeOfSpan(expression, span), {
            code: 'lookup_without_read_grant',
            message: `The role ${quoted(role.name)} may read no ${quoted(entity)}, so for it this lookup never finds one.`,
            hint: `Grant it ${quoted(`${entity}.read`)} with a condition, or build the key from \`actor\` alone.`,
            related: { at: grantAt, label: 'this grant reaches the lookup' },
          });
        }
      }
    }
  }
}

/** A `bind` runs when its own record is written, so one over the record's referrers would keep the value for none. */
function checkBoundReferrers({ entities }: Contract, report: Report): void {
  for (const { name, bind } of [...entities.values()].flatMap(({ boundFields }) => boundFields)) {
    const at = bind?.variables.has(selfVariable) && report.places.get(bind);
    if (!at) continue;
    report.add(at, {
      code: 'bind_of_referrers',
      message: `${quoted(name)} would not follow its record's referrers: a \`bind\` does not run when they change.`,
      hint: 'Read the list in the rule that needs it, or set the field in the action that changes the list.',
    });
  }
}

/** The rules of a write that is in `seenWrites` are left out, so many effects on one entity stay cheap. */
function expressionsRunBy(
  action: Action,
  role: Role,
  { entities }: Contract,
  seenWrites: Set<string>,
): Expression[] {
  const rulesOfWrite = (name: string, operation: Operation): Expression[] => {
    const entity = entities.get(name);
    if (!entity || seenWrites.has(`${name}.${operation}`)) return [];
    seenWrites.add(`${name}.${operation}`);
    return rulesOf(entity, operation, role);
  };
  if (action.kind === 'record') return rulesOfWrite(action.entity.name, action.operation);
  const ofEffects = action.effects.flatMap(({ forEach, when, target, set, entity, operation }) => {
    return [forEach?.list, when, target, ...assignedIn(set), ...rulesOfWrite(entity, operation)];
  });
  const ofRequests = [...action.facts, ...action.calls].flatMap(({ args }) => assignedIn(args));
  const ofRepetitions = action.calls.flatMap(({ forEach, when }) => [forEach?.list, when]);
  return [
    ...rulesOf(action.input, 'create', role),
    ...action.lets.values(),
    ...action.checks.map(({ assert }) => assert),
    ...[...ofEffects, ...ofRequests, ...ofRepetitions].filter((expression) => expression !== undefined),
  ];
}

function rulesOf({ fields, checks }: Entity, operation: Operation, role: Role): Expression[] {
  const ofFields = [...fields.values()].flatMap(({ bind, assert, transitions }) => {
    const moves = operation === 'update' ? (transitions?.moves ?? []) : [];
    const open = moves.filter(({ roles }) => roles?.includes(role.name) ?? true);
    return operation === 'delete' ? [] : [bind, assert, ...open.map(({ when }) => when)];
  });
  return [
    ...ofFields.filter((expression) => expression !== undefined),
    ...checks.filter(({ on }) => on.includes(operation)).map(({ assert }) => assert),
  ];
}

/** The scoped lookups whose record is used, and those whose finding it can only help a condition to hold. */
function needyLookupsIn(node: Node, shouldHold: boolean): Extract<Node, { kind: 'lookup' }>[] {
  if (node.kind === 'has' && node.operand.kind === 'lookup' && !shouldHold)
    return needyLookupsIn(node.operand.key, false);
  const passesOn =
    (node.kind === 'call' && ['&&', '||'].includes(node.name)) ||
    (node.kind === 'comprehension' && ['all', 'exists'].includes(node.macro));
  const inner = childrenOf(node).flatMap((child) => needyLookupsIn(child, shouldHold && passesOn));
  return node.kind === 'lookup' && node.scoped ? [node, ...inner] : inner;
}
