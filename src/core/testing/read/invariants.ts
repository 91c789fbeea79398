import { isTestFile } from '../../compile.js';
import type { Contract } from '../../contract/contract.js';
import { Report } from '../../contract/report.js';
import { typeOfActor } from '../../contract/sections/actor.js';
import { Declarations } from '../../contract/sections/declarations.js';
import { readOutlines } from '../../contract/sections/entity-outline.js';
import { condition, readExpression } from '../../contract/sections/expression.js';
import { readFunctions } from '../../contract/sections/functions.js';
import { mergeFiles } from '../../contract/sections/merge-files.js';
import { withReferrers } from '../../contract/sections/referrers.js';
import { SharedChecks } from '../../contract/sections/shared-checks.js';
import { TypeReader } from '../../contract/sections/type-reader.js';
import { typeOfShape } from '../../contract/shape-type.js';
import { readEntries } from '../../contract/yaml/read.js';
import type { Tree } from '../../contract/yaml/tree.js';
import { initialName, maxTableRecords } from '../../expression/check/lookup.js';
import type { Environment } from '../../expression/expression.js';
import { idType, integerType, type Members, type Type } from '../../expression/type.js';
import type { Invariant } from '../test-case.js';

export function readInvariants(tree: Tree | undefined, contract: Contract, report: Report): Invariant[] {
  const entries = readEntries(tree, report) ?? [];
  if (entries.length === 0) return [];
  const environment = environmentOf(contract);
  return entries.flatMap(({ key, value }) => {
    const assert = readExpression(value, environment, condition, report);
    return assert ? [{ name: key.text, at: key.at, assert }] : [];
  });
}

function environmentOf(contract: Contract): Environment {
  const { entities, functions } = declarationsOf(contract).forFunction();
  const initial = [...contract.entities.values()].map(({ name, fields }): [string, Members] => [
    `${initialName}.${name}`,
    new Map(
      [...fields.values()].map(({ name, shape, optional }) => [
        name,
        { type: withPlainIds(typeOfShape(shape)), optional },
      ]),
    ),
  ]);
  const variables = requiredMembers([
    ['now', { kind: 'datetime' }],
    ['elapsed', { kind: 'duration' }],
    ['approvals', integerType],
    ['calls', typeOfCalls(contract)],
  ]);
  return {
    variables,
    entities: new Map([
      ...[...entities].map(([name, members]) => [name, withAllReferrers(members)] as const),
      ...initial,
    ]),
    functions,
    lookups: true,
    wholeStore: true,
  };
}

/** A compiled contract keeps neither its functions nor its referrers, so they are read from its files again. */
function declarationsOf({ files, claims }: Contract): Declarations {
  const report = new Report(files);
  const sections = mergeFiles(
    files.map(({ path }) => path).filter((path) => !isTestFile(path)),
    report,
  );
  const types = new TypeReader(sections.types, new Set(sections.entities.map(({ key }) => key.text)), report);
  return new Declarations(
    withReferrers(readOutlines(sections.entities, types, report), report),
    new Map(),
    new Map(),
    new SharedChecks([]),
    typeOfActor(claims),
    readFunctions(sections.functions, report),
  );
}

/** `max_length` bounds what a rule may read. An invariant is not broken merely because more records refer to one. */
function withAllReferrers(members: Members): Members {
  return new Map(
    [...members].map(([name, { type, optional }]) => {
      const isReferrers = type.kind === 'list' && type.through !== undefined;
      return [name, { optional, type: isReferrers ? { ...type, maxLength: maxTableRecords } : type }];
    }),
  );
}

/** Following a reference out of an initial record would lead to a present one, so there it is only an id. */
function withPlainIds(type: Type): Type {
  if (type.kind === 'record') return idType;
  if ('element' in type) return { ...type, element: withPlainIds(type.element) };
  if (type.kind !== 'object') return type;
  const members = [...type.members].map(
    ([name, member]) => [name, { ...member, type: withPlainIds(member.type) }] as const,
  );
  return { kind: 'object', members: new Map(members) };
}

function typeOfCalls({ operations }: Contract): Type {
  const byConnector = new Map<string, [string, Type][]>();
  for (const { name, connector, input } of operations.values()) {
    const list: Type = { kind: 'list', element: typeOfShape(input), maxLength: maxTableRecords };
    const others = byConnector.get(connector.name) ?? [];
    byConnector.set(connector.name, [...others, [name.slice(connector.name.length + 1), list]]);
  }
  const objectOf = (members: [string, Type][]): Type => ({
    kind: 'object',
    members: requiredMembers(members),
  });
  return objectOf([...byConnector].map(([name, lists]) => [name, objectOf(lists)]));
}

function requiredMembers(types: readonly [string, Type][]): Members {
  return new Map(types.map(([name, type]) => [name, { type, optional: false }]));
}
