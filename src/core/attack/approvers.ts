import { userApprover, type Contract } from '../contract/contract.js';
import { actorOf, type Identity } from '../decision/actor.js';
import { awaitedFrom } from '../decision/approval/approvers.js';
import { openHolds, type Held } from '../decision/approval/held.js';
import { readClaim } from '../decision/claim.js';
import type { Json, JsonObject } from '../values/json.js';
import { isList, type Value } from '../values/value.js';
import type { Scene } from './scene.js';

export interface Approver {
  readonly name: string;
  readonly identity: Identity;
  /** How a test declares one whom its file does not have. */
  readonly declared?: JsonObject;
}

/** Someone whose approval the proposal still waits for: one of the file's people if possible, and else one made up. */
export function approverOf({ contract, start }: Scene, held: Held): Approver | undefined {
  const isAwaited = ({ identity }: Approver): boolean =>
    awaitedFrom(contract, actorOf(contract, identity), held).length > 0;
  const known = [...start.actors].map(([name, identity]) => ({ name, identity })).find(isAwaited);
  if (known) return known;
  let name = `approver_${held.approvals.length + 1}`;
  while (start.actors.has(name)) name += '_';
  return openHolds(held)
    .flatMap(({ approvers, condition }) => {
      const given = (condition?.given ?? []).filter((value) => value !== null);
      const values = given.flatMap((value) => (isList(value) ? value : [value]));
      const users = [name, ...values.filter((value) => typeof value === 'string')];
      return approvers.flatMap((role) =>
        role === userApprover
          ? madeUp(contract, name, held.identity.userName, [], [])
          : users.flatMap((user) => madeUp(contract, name, user, [role], values)),
      );
    })
    .find(isAwaited);
}

/** A condition on approvers compares their claims with values of the proposal, so each is tried in every claim that it fits. */
function madeUp(
  contract: Contract,
  name: string,
  user: string,
  roles: string[],
  values: readonly Value[],
): Approver[] {
  const claimsOf = (preferred: readonly Value[]): [name: string, path: string, json: Json][] =>
    [...contract.claims.values()].flatMap((claim) => {
      const json = preferred
        .map((value): Json => (claim.many ? [value] : value))
        .find((each) => readClaim(claim, each) !== undefined);
      return json === undefined ? [] : [[claim.name, claim.path, json]];
    });
  return [[], ...values.map((value) => claimsOf([value, ...values, true]))].map((claims) => ({
    name,
    identity: {
      subject: user,
      userName: user,
      agent: null,
      delegated: false,
      humanClient: roles.length === 0,
      local: true,
      roles,
      claims: Object.fromEntries(claims.map(([, path, json]) => [path, json])),
    },
    declared: {
      ...(user !== name && { user }),
      ...(roles.length > 0 ? { roles } : { human: true }),
      ...(claims.length > 0 && { claims: Object.fromEntries(claims.map(([key, , json]) => [key, json])) }),
    },
  }));
}
