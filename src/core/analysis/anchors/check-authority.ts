import assert from 'node:assert';
import type { Contract } from '../../contract/contract.js';
import type { Location } from '../../contract/diagnostic.js';
import { isKeyedByActor } from '../../contract/limit.js';
import type { Report } from '../../contract/report.js';
import { chainOf, linksOf, mendsFor, nameOf } from './breach-wording.js';
import { breachesOf, type Breach } from './breaches.js';
import { enforces } from '../reach/gates.js';
import { reachOf, type Reach } from '../reach/reach.js';
import { effectOf, type WritePath } from '../reach/write-path.js';
import { checkWaivers } from './check-waivers.js';

const effectGate = 'give the effect `when: approved`, and the action a check with `effect: confirm`';

/** Reports each grant and effect by which an agent could loosen what constrains it, or delete without end. */
export function checkAuthority(contract: Contract, report: Report): void {
  const reach = reachOf(contract);
  checkWaivers(reach, report);
  for (const breach of breachesOf(reach)) reportBreach(reach, breach, report);
  for (const path of reach.paths)
    if (deletes(path) && !path.needsPerson && !isLimited(contract, path)) reportDelete(path, report);
}

function reportBreach(reach: Reach, breach: Breach, report: Report): void {
  const { anchor, path, entry } = breach;
  const [root] = linksOf(anchor);
  report.add(placeOf(entry?.part.expression ?? path.effect?.definition.target ?? grantOf(path), report), {
    code: 'writable_anchor',
    message: chainOf(breach),
    hint: mendsFor(reach, breach),
    concerns: { actions: breach.actions, agentsOnly: true },
    related: { at: placeOf(anchor.constraint.source, report), label: `this rule relies on ${nameOf(root)}` },
  });
}

function deletes({ operation, sends }: WritePath): boolean {
  return sends
    ? sends.endpoint.type === 'http' && sends.endpoint.method === 'DELETE'
    : operation === 'delete';
}

function isLimited(contract: Contract, { entity, limits, effect }: WritePath): boolean {
  return limits
    .filter((limit) => limit.measure === 'count' && enforces(limit))
    .flatMap(({ sources }) => sources)
    .filter(
      ({ subject, member }) =>
        subject === effect?.action.name || (subject === entity.name && member === 'delete'),
    )
    .some((source) => isKeyedByActor(contract, source));
}

/** The grant as it was written: an effect's is that of its action. */
function grantOf(path: WritePath): object {
  return (path.effect?.call ?? path).grant;
}

function reportDelete(path: WritePath, report: Report): void {
  const { role, action, entity, effect, sends } = path;
  const repeated = sends
    ? `\`${action}\`, whose call to \`${sends.name}\` is a DELETE,`
    : effect
      ? `${effectOf(effect)}, which deletes \`${entity.name}\` records,`
      : `\`${action}\``;
  const gate = effect
    ? effectGate
    : "a check that has `on: [delete]`, `assert: actor.kind != 'agent'` and `effect: confirm`";
  report.add(placeOf(grantOf(path), report), {
    code: 'unlimited_delete',
    concerns: { actions: [action], agentsOnly: true },
    message: `The agent role \`${role.name}\` may repeat ${repeated} with neither an approval nor an enforcing limit keyed by the actor.`,
    hint: `Add a limit such as \`{ count: [${action}], per: actor.user_name, max: 20, window: 1h }\`, or ${gate}.`,
  });
}

function placeOf(part: object, report: Report): Location {
  const place = report.places.get(part);
  assert(place, 'A compiled rule has no place');
  return place;
}
