import type { Environment, Expression } from '../../expression/expression.js';
import { forgeableKeyProblem } from '../../expression/forgeable-key.js';
import { describeType } from '../../expression/type.js';
import type { Operation } from '../contract.js';
import type { Report } from '../report.js';
import { readText } from '../yaml/read.js';
import type { Tree } from '../yaml/tree.js';
import type { EntityOutline } from './entity-outline.js';
import { readExpression, reportProblems } from './expression.js';
import { reportUnknownEntity } from './shape.js';

export function readEntityName(
  tree: Tree,
  entities: ReadonlyMap<string, EntityOutline>,
  report: Report,
): EntityOutline | undefined {
  const name = readText(tree, report);
  const entity = name && entities.get(name.text);
  if (name && !entity) reportUnknownEntity(name.text, name.at, entities.keys(), report);
  return entity;
}

export function readRecord(
  tree: Tree,
  operation: Operation,
  environment: Environment,
  report: Report,
): Expression | undefined {
  const name = tree.kind === 'scalar' ? tree.text : '';
  const isEntity =
    environment.entities.has(name) && !environment.variables.has(name) && !report.mayBeDefined(name);
  const record = isEntity ? undefined : readExpression(tree, environment, undefined, report);
  if (!isEntity && (!record || record.node.type.kind === 'record')) return record;
  report.add(tree.at, {
    code: 'wrong_type',
    message: `\`${operation}\` takes one record, but this is ${record ? `of type ${describeType(record.node.type)}` : 'an entity'}.`,
    hint: `Name an input of the type \`reference\`, or look the record up with \`records.${isEntity ? name : '<entity>'}[<id>]\`.`,
  });
  return undefined;
}

export function readId(
  tree: Tree | undefined,
  environment: Environment,
  report: Report,
): Expression | undefined {
  const id = readExpression(tree, environment, undefined, report);
  if (!id || tree?.kind !== 'scalar') return undefined;
  const { type } = id.node;
  if (type.kind !== 'string' && type.kind !== 'record') {
    report.add(tree.at, {
      code: 'wrong_type',
      message: `An id is text, but this is of type ${describeType(type)}.`,
      hint: 'Build it with `key(…)`, or leave `id` out to get a new one.',
    });
  }
  const problem = forgeableKeyProblem(id.node);
  if (problem) reportProblems([problem], tree, report);
  return id;
}
