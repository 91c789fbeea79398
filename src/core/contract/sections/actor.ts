import type { Member, Type } from '../../expression/type.js';
import type { Claim, TokenKind } from '../contract.js';
import type { Report } from '../report.js';
import { typeOfShape } from '../shape-type.js';
import { readBoolean, readChoice, readKeys, readText, reportMissing } from '../yaml/read.js';
import type { Entry } from '../yaml/tree.js';
import { checkName, whyKeyword } from './names.js';
import { checkOptions, optionsOf, readFlatShape } from './shape.js';

export const tokenKinds: readonly TokenKind[] = ['agent', 'human', 'service'];

/** The sizes that the cost of an expression over `actor` is reckoned with. */
const maxActorTextCharacters = 256;
export const maxActorListItems = 1000;

const text: Type = { kind: 'string', maxLength: maxActorTextCharacters };
const builtIn = new Map<string, Member>([
  ['id', { type: text, optional: false }],
  ['user_name', { type: text, optional: false }],
  ['agent', { type: text, optional: true }],
  ['kind', { type: typeOfShape({ type: 'enum', values: tokenKinds }), optional: false }],
  ['roles', { type: { kind: 'list', element: text, maxLength: maxActorListItems }, optional: false }],
]);

const claimTypes = ['string', 'integer', 'decimal', 'boolean', 'enum'] as const;
const claimKeys = [
  'type',
  ...new Set(claimTypes.flatMap((type) => optionsOf[type])),
  'claim',
  'optional',
  'many',
] as const;

export function readClaims(entries: readonly Entry[], report: Report): Map<string, Claim> {
  const claims = new Map<string, Claim>();
  for (const { key, value } of entries) {
    const name = key.text;
    const isNamed = checkName(key, 'a claim', whyReserved(name), report);
    const keys = readKeys(value, claimKeys, 'a claim', report);
    if (keys && !keys.type) reportMissing(key.at, 'This definition', 'type', 'string', report);
    const type = readChoice(keys?.type, claimTypes, 'a type that can be used here', report);
    if (keys && type) checkOptions(keys, type, optionsOf[type], report);
    const shape = keys && type && readFlatShape(type, keys, key.at, new Set(), report);
    const path = readText(keys?.claim, report)?.text ?? name;
    const many = keys?.many ? readBoolean(keys.many, report) : false;
    const optional = keys?.optional ? readBoolean(keys.optional, report) : false;
    if (isNamed && shape && many !== undefined && optional !== undefined) {
      claims.set(name, { name, path, shape, many, optional });
    } else {
      report.faultyNames.add(name);
    }
  }
  return claims;
}

function whyReserved(name: string): string | undefined {
  if (builtIn.has(name)) return `\`actor.${name}\` is built in`;
  return whyKeyword(name);
}

export function typeOfActor(claims: ReadonlyMap<string, Claim>): Type {
  // The name is not reserved: a claim that is declared under it takes its place.
  const members = new Map(builtIn).set('tenant', { type: text, optional: false });
  for (const { name, shape, many, optional } of claims.values()) {
    const element = typeOfShape(shape);
    members.set(name, {
      type: many ? { kind: 'list', element, maxLength: maxActorListItems } : element,
      optional,
    });
  }
  return { kind: 'object', members };
}
