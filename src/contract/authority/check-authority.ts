import assert from 'node:assert';
import type { Contract } from '../contract.js';
import type { Location } from '../diagnostic.js';
import { isKeyedByActor } from '../limit-scope.js';
import type { Report } from '../report.js';
import { breachesOf, type Anchor, type Breach } from './anchors.js';
import { capsWrites, isGated } from './gates.js';
import { agentWritePaths, type WritePath } from './write-paths.js';

/** Reports each grant by which an agent could loosen what constrains it, or delete without end. */
export function checkAuthority(contract: Contract, report: Report): void {
  const paths = agentWritePaths(contract);
  for (const breach of breachesOf(contract, paths)) reportBreach(breach, report);
  for (const path of [...paths.values()].flat())
    if (path.operation === 'delete' && !isRestrained(contract, path)) reportDelete(path, report);
}

function reportBreach({ anchor, path }: Breach, report: Report): void {
  const links = [nameOf(anchor)];
  let root = anchor;
  while (typeof root.because !== 'string') {
    root = root.because;
    links.unshift(nameOf(root));
  }
  const { constraint, because, entity } = root;
  const chain = links.join(', which is derived from ');
  const reliance =
    because === 'read'
      ? `reads ${chain}`
      : `relies on which \`${entity.name}\` records the agent may read, and that depends on ${chain}`;
  report.add(placeOf(path.grant, report), {
    code: 'writable_anchor',
    message: `${constraint.title} ${reliance}. The grant \`${path.action}\` lets the agent role \`${path.role.name}\` write ${nameOf(anchor)}.`,
    hint: mendsFor(path, anchor.field.name),
    related: { at: placeOf(constraint.source, report), label: `this rule relies on ${nameOf(root)}` },
  });
}

function mendsFor({ operation }: WritePath, field: string): string {
  const withhold =
    operation === 'create'
      ? `Remove the grant, or give \`${field}\` a \`bind\``
      : `Take \`${field}\` out of the grant's \`fields\``;
  return (
    `${withhold}; or hold the write with a check that has \`on: [${operation}]\`, \`assert: actor.kind != 'agent'\` and \`effect: confirm\`; ` +
    `or, if this is intended, give \`${field}\` an \`agent_writable: <reason>\`.`
  );
}

function isRestrained(contract: Contract, { entity, limits }: WritePath): boolean {
  if (isGated(entity, 'delete', undefined, limits)) return true;
  return limits
    .filter((limit) => capsWrites(limit, entity, 'delete'))
    .flatMap(({ sources }) => sources)
    .some(
      (source) =>
        source.subject === entity.name && source.member === 'delete' && isKeyedByActor(contract, source),
    );
}

function reportDelete({ role, action, grant }: WritePath, report: Report): void {
  report.add(placeOf(grant, report), {
    code: 'unlimited_delete',
    message: `The agent role \`${role.name}\` may repeat \`${action}\` with neither an approval nor an enforcing limit keyed by the actor.`,
    hint:
      `Add a limit such as \`{ count: [${action}], per: actor.user_name, max: 20, window: 1h }\`, ` +
      "or a check that has `on: [delete]`, `assert: actor.kind != 'agent'` and `effect: confirm`.",
  });
}

function nameOf({ entity, field }: Anchor): string {
  return `\`${entity.name}.${field.name}\``;
}

function placeOf(part: object, report: Report): Location {
  const place = report.places.get(part);
  assert(place, 'A compiled rule has no place');
  return place;
}
