import { quoted } from '../../contract/wording.js';
import {
  readBoolean,
  readEntries,
  readKeys,
  readOneOrMore,
  reportMissing,
} from '../../contract/yaml/read.js';
import type { Entry, Tree } from '../../contract/yaml/tree.js';
import type { Identity } from '../../decision/actor.js';
import { readClaim } from '../../decision/claim.js';
import type { Json, JsonObject } from '../../values/json.js';
import { jsonOf } from './values.js';
import type { TestReader } from './reader.js';

/** Of an actor that names none. It is only what `actor.tenant` says: a test has one log. */
export const defaultTenant = 'home';

export function readActors(tree: Tree | undefined, reader: TestReader): Map<string, Identity> {
  const entries = readEntries(tree, reader.report) ?? [];
  return new Map(entries.map((entry) => [entry.key.text, readActor(entry, reader)]));
}

/** The token that `countersign token` would sign. */
function readActor({ key, value }: Entry, reader: TestReader): Identity {
  const { contract, report } = reader;
  const keys = readKeys(value, ['user', 'roles', 'agent', 'claims', 'human', 'tenant'], 'an actor', report);
  if (keys && !keys.roles && !keys.human) reportMissing(key.at, 'An actor', 'roles', '[agent]', report);
  const hasNoRole = keys?.roles?.kind === 'sequence' && keys.roles.items.length === 0;
  const roles = hasNoRole ? [] : (readOneOrMore(keys?.roles, report) ?? []);
  const user = reader.scalar(keys?.user, "a user's name")?.text ?? key.text;
  const agent = reader.scalar(keys?.agent, "an agent's name")?.text ?? null;
  return {
    subject: user,
    userName: user,
    agent,
    delegated: agent !== null,
    humanClient: readBoolean(keys?.human, report) ?? false,
    local: true,
    roles: roles.flatMap((role) => reader.find(role, contract.roles, 'a role of the contract')?.name ?? []),
    claims: readClaims(keys?.claims, reader),
    tenant: reader.scalar(keys?.tenant, "a tenant's name")?.text ?? defaultTenant,
  };
}

function readClaims(tree: Tree | undefined, reader: TestReader): JsonObject {
  const { contract, report, idOf } = reader;
  const claims: [string, Json][] = [];
  for (const { key, value } of readEntries(tree, report) ?? []) {
    const claim = reader.find(key, contract.claims, 'a claim that the contract declares');
    if (!claim || value.kind === 'faulty') continue;
    const read = (item: Tree): Json => jsonOf(item, claim.shape, idOf);
    const json = value.kind === 'sequence' ? value.items.map(read) : read(value);
    if (json !== null && readClaim(claim, json) === undefined) {
      report.add(value.at, {
        code: 'invalid_value',
        message: `This does not fit the claim ${quoted(claim.name)}.`,
        hint: `Write ${claim.many ? 'a list of values' : 'one value'} of type ${claim.shape.type}, as the contract declares it.`,
      });
    }
    claims.push([claim.path, json]);
  }
  return Object.fromEntries(claims);
}
