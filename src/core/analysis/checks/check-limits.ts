import assert from 'node:assert';
import type { Contract, Limit } from '../../contract/contract.js';
import type { Location } from '../../contract/diagnostic.js';
import { appliesTo, isKeyedByActor, nameOfSource } from '../../contract/limit.js';
import type { Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';

/** The rules on limits that need the whole contract. */
export function checkLimits(contract: Contract, report: Report): void {
  const named = [...contract.actions.values()].filter((action) => action.kind === 'named');
  const checks = new Map(
    [...contract.entities.values(), ...named].flatMap((owner) =>
      owner.checks.map((check) => [check.name, check]),
    ),
  );
  const keyedByActor = contract.limits.filter(({ sources }) =>
    sources.every((source) => isKeyedByActor(contract, source)),
  );
  const placeOf = (rule: object): Location => {
    const at = report.places.get(rule);
    assert(at);
    return at;
  };

  for (const limit of contract.limits) {
    const check = checks.get(limit.name);
    if (check) {
      report.add(placeOf(limit), {
        code: 'duplicate',
        message: `A check is already named ${quoted(limit.name)}.`,
        hint: 'Rename one of the two: findings and approvals name a rule by its name alone.',
        first: placeOf(check),
      });
    }
    if (keyedByActor.includes(limit) || keyedByActor.some((other) => backs(other, limit, contract))) continue;
    const roles = limit.roles ? `, roles: [${limit.roles.join(', ')}]` : '';
    const companion = `{ ${limit.measure}: [${limit.sources.map(nameOfSource).join(', ')}], per: actor.user_name${roles}, max: …, window: … }`;
    report.add(placeOf(limit), {
      code: 'limit_key_from_input',
      message: `The key of ${quoted(limit.name)} depends on what is proposed, so each new value would start it afresh.`,
      hint: `Add a limit on the same thing that is keyed by the actor alone and does not just observe: \`${companion}\`.`,
    });
  }
}

function backs(companion: Limit, limit: Limit, { roles }: Contract): boolean {
  const covered = new Set(companion.sources.map(nameOfSource));
  return (
    companion.enforcement.effect !== 'observe' &&
    companion.measure === limit.measure &&
    limit.sources.every((source) => covered.has(nameOfSource(source))) &&
    [...roles.values()].every((role) => !appliesTo(limit, role) || appliesTo(companion, role))
  );
}
