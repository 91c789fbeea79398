import type { Contract, RecordAction } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { waysRound } from './action-warnings.js';
import { reachOf, type Reach } from '../reach/reach.js';
import type { ActionExposure, Exposure } from './exposure-report.js';
import { isNested, labelOf, leavesOf } from '../reach/leaves.js';
import { callSpans, nestedPerWrite } from './measure-action.js';
import { measureAmount, measureWrites } from './measure.js';
import { namedExposure } from './named-exposure.js';
import { amountOf, inputExposure } from './report-rows.js';
import { measureOf, scaled, widest } from './spans.js';
import { distinct, warningsOf } from './warnings.js';
import { takesInput, type WritePath } from '../reach/write-path.js';
import type { Waivable } from '../../contract/waiver.js';

/** Never understates: what the analysis does not understand is `free` and `unbounded`. */
export function exposureOf(contract: Contract): Exposure {
  const reach = reachOf(contract);
  const entities = [...contract.entities.values()];
  const queries = [...contract.queries.values()].flatMap(({ name: query, entity, fields, limit }) => {
    const roles = reach.roles.filter(({ grants }) => grants.has(query)).map(({ name }) => name);
    return roles.length > 0 ? [{ query, roles, entity, fields, limit }] : [];
  });
  return {
    contract: contract.id,
    actions: [...contract.actions.values()].flatMap((action) => {
      const paths = reach.paths.filter((path) => path.action === action.name);
      if (paths.length === 0) return [];
      return action.kind === 'named'
        ? namedExposure(reach, action, paths)
        : actionExposure(reach, action, paths);
    }),
    reads: entities.flatMap(({ name: entity }) =>
      reach.roles.flatMap(({ name: role, grants }) => {
        const grant = grants.get(`${entity}.read`);
        return grant ? [{ entity, role, when: grant.when?.source.trim() ?? null }] : [];
      }),
    ),
    ...(queries.length > 0 && { queries }),
    agent_writable: entities.flatMap((entity) => [
      ...waiversOf(entity.name, entity),
      ...[...entity.fields.values()].flatMap((field) => waiversOf(`${entity.name}.${field.name}`, field)),
    ]),
  };
}

function waiversOf(target: string, { agentWritable, waivers }: Waivable): Exposure['agent_writable'] {
  if (waivers)
    return waivers.map(({ reason, actions, direction }) => ({ target, reason, actions, direction }));
  return agentWritable === undefined ? [] : [{ target, reason: agentWritable }];
}

function actionExposure(reach: Reach, action: RecordAction, paths: readonly WritePath[]): ActionExposure {
  const fields = action.operation === 'delete' ? [] : [...action.entity.fields.values()];
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const amounts = fields.flatMap((field) => {
    const writing = isNumberShape(field.shape) ? paths.filter((path) => path.writes.has(field.name)) : [];
    return writing.length > 0 ? [{ field, measure: measureAmount(reach, writing, field) }] : [];
  });
  const nested = fields
    .filter(({ shape }) => isNested(shape))
    .flatMap((field) => {
      const writing = paths.filter((path) => path.writes.has(field.name));
      const count = widest(writing.map((path) => callSpans(reach, path)));
      return leavesOf(field)
        .filter(({ shape }) => isNumberShape(shape) && writing.length > 0)
        .map((leaf) =>
          amountOf(labelOf(leaf), leaf, 'increase', measureOf(scaled(count, nestedPerWrite(leaf)), [])),
        );
    });
  return {
    action: action.name,
    roles: paths.map(({ role }) => role.name),
    needs_person: unattended.length === 0,
    inputs: fields.flatMap((field) => {
      const setting = paths.filter((path) => field.bind !== undefined || takesInput(path, field));
      return setting.length > 0 ? [inputExposure(reach, setting, field)] : [];
    }),
    writes: measureWrites(reach, unattended),
    amounts: [
      ...amounts.map(({ field, measure }) => amountOf(field.name, field, 'increase', measure)),
      ...nested,
    ],
    warnings: distinct([
      ...warningsOf(reach, unattended, amounts),
      ...unattended.flatMap((path) => [...waysRound(reach, path)]),
    ]),
  };
}
