import assert from 'node:assert';
import type { Contract, NamedAction, Role } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { appliesTo, isKeyedByActor } from '../limit-scope.js';
import type { Report } from '../report.js';
import { chainOf, effectOf, linksOf, mendsFor, nameOf } from './breach-wording.js';
import { breachesOf, type Breach } from './breaches.js';
import { isEffectGated } from './effect-gates.js';
import { allowsNone, capsAction, enforces } from './gates.js';
import { agentRoles, agentWritePaths, isOpen, type WritePath } from './write-paths.js';

const effectGate = 'give the effect `when: approved`, and the action a check with `effect: confirm`';

interface DeleteWording {
  readonly repeated: string;
  readonly gate: string;
}

/** Reports each grant and effect by which an agent could loosen what constrains it, or delete without end. */
export function checkAuthority(contract: Contract, report: Report): void {
  const paths = agentWritePaths(contract);
  for (const breach of breachesOf(contract, paths)) reportBreach(breach, report);
  for (const path of [...paths.values()].flat())
    if (path.operation === 'delete' && isOpen(path) && !isLimited(contract, path))
      reportDelete(path, deleteOf(path), report);
  for (const role of agentRoles(contract)) checkDeletingCalls(contract, role, report);
}

function checkDeletingCalls(contract: Contract, role: Role, report: Report): void {
  for (const [name, grant] of role.grants) {
    const action = contract.actions.get(name);
    if (action?.kind !== 'named' || isActionLimited(contract, role, action)) continue;
    const open = action.calls.find(
      ({ operation: { endpoint }, when }) =>
        endpoint.type === 'http' && endpoint.method === 'DELETE' && !isEffectGated(action, { when }),
    );
    if (!open) continue;
    const repeated = `\`${name}\`, whose call to \`${open.operation.name}\` is a DELETE,`;
    reportDelete({ role, action: name, grant }, { repeated, gate: effectGate }, report);
  }
}

function isActionLimited(contract: Contract, role: Role, action: NamedAction): boolean {
  return contract.limits
    .filter((limit) => appliesTo(limit, role) && capsAction(limit, action))
    .some(
      (limit) =>
        allowsNone(limit) ||
        limit.sources.some((source) => source.subject === action.name && isKeyedByActor(contract, source)),
    );
}

function reportBreach(breach: Breach, report: Report): void {
  const { anchor, path, entry } = breach;
  const [root] = linksOf(anchor);
  report.add(placeOf(entry?.part.expression ?? path.by?.effect.target ?? path.grant, report), {
    code: 'writable_anchor',
    message: chainOf(breach),
    hint: mendsFor(breach),
    related: { at: placeOf(anchor.constraint.source, report), label: `this rule relies on ${nameOf(root)}` },
  });
}

function isLimited(contract: Contract, { entity, limits, by }: WritePath): boolean {
  return limits
    .filter((limit) => limit.measure === 'count' && enforces(limit))
    .flatMap(({ sources }) => sources)
    .filter(
      ({ subject, member }) =>
        subject === by?.action.name || (subject === entity.name && member === 'delete'),
    )
    .some((source) => isKeyedByActor(contract, source));
}

function deleteOf({ action, entity, by }: WritePath): DeleteWording {
  return by
    ? { repeated: `${effectOf(by)}, which deletes \`${entity.name}\` records,`, gate: effectGate }
    : {
        repeated: `\`${action}\``,
        gate: "a check that has `on: [delete]`, `assert: actor.kind != 'agent'` and `effect: confirm`",
      };
}

function reportDelete(
  { role, action, grant }: Pick<WritePath, 'role' | 'action' | 'grant'>,
  { repeated, gate }: DeleteWording,
  report: Report,
): void {
  report.add(placeOf(grant, report), {
    code: 'unlimited_delete',
    message: `The agent role \`${role.name}\` may repeat ${repeated} with neither an approval nor an enforcing limit keyed by the actor.`,
    hint: `Add a limit such as \`{ count: [${action}], per: actor.user_name, max: 20, window: 1h }\`, or ${gate}.`,
  });
}

function placeOf(part: object, report: Report): Location {
  const place = report.places.get(part);
  assert(place, 'A compiled rule has no place');
  return place;
}
