import type { Contract, Field, RecordAction } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { waysRound } from './action-warnings.js';
import { reachOf, type Reach } from '../reach/reach.js';
import type { Exposure } from './exposure-report.js';
import { isNested, labelOf, leavesOf } from '../reach/leaves.js';
import { callSpans, fieldSpans, nestedPerWrite } from './measure-action.js';
import { perCall } from './ceiling.js';
import type { MeasuredAction, Movement } from './moves.js';
import { summaryOf } from './summary.js';
import { measureAmount, measureWrites, type Measure } from './measure.js';
import { namedExposure } from './named-exposure.js';
import { amountOf, inputExposure } from './report-rows.js';
import { measureOf, scaled, widest, type Spans } from './spans.js';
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
  const measured = [...contract.actions.values()].flatMap((action) => {
    const paths = reach.paths.filter((path) => path.action === action.name);
    if (paths.length === 0) return [];
    return action.kind === 'named'
      ? namedExposure(reach, action, paths)
      : actionExposure(reach, action, paths);
  });
  const reads = entities.flatMap(({ name: entity }) =>
    reach.roles.flatMap(({ name: role, grants }) => {
      const grant = grants.get(`${entity}.read`);
      return grant ? [{ entity, role, when: grant.when?.source.trim() ?? null }] : [];
    }),
  );
  return {
    contract: contract.id,
    summary: summaryOf(measured, reads),
    actions: measured.map(({ exposure }) => exposure),
    reads,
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

function actionExposure(reach: Reach, action: RecordAction, paths: readonly WritePath[]): MeasuredAction {
  const fields = action.operation === 'delete' ? [] : [...action.entity.fields.values()];
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const amounts = fields.flatMap((field) => {
    const writing = isNumberShape(field.shape) ? paths.filter((path) => path.writes.has(field.name)) : [];
    if (writing.length === 0) return [];
    const spans = widest(writing.map((path) => fieldSpans(reach, path, field, perCall(reach, path, field))));
    return [{ field, measure: measureAmount(reach, writing, field), spans }];
  });
  const movement = (leaf: Field, measure: Measure, spans: Spans): Movement => ({
    action: action.name,
    name: `${action.entity.name}.${labelOf(leaf)}`,
    leaf,
    amount: amountOf(labelOf(leaf), leaf, 'increase', measure),
    spans: {
      ...spans,
      call: measure.per_call.bound,
      day: measure.per_day.bound,
      total: measure.in_total.bound,
    },
  });
  const nested = fields
    .filter(({ shape }) => isNested(shape))
    .flatMap((field) => {
      const writing = paths.filter((path) => path.writes.has(field.name));
      return leavesOf(field)
        .filter(({ shape }) => isNumberShape(shape) && writing.length > 0)
        .map((leaf) => {
          const spans = widest(
            writing.map((path) => scaled(callSpans(reach, path), nestedPerWrite(path, leaf))),
          );
          return movement(leaf, measureOf(spans, []), spans);
        });
    });
  const movements = [
    ...amounts.map(({ field, measure, spans }) => movement(field, measure, spans)),
    ...nested,
  ];
  const exposure = {
    action: action.name,
    roles: paths.map(({ role }) => role.name),
    needs_person: unattended.length === 0,
    inputs: fields.flatMap((field) => {
      const setting = paths.filter((path) => field.bind !== undefined || takesInput(path, field));
      return setting.length > 0 ? [inputExposure(reach, setting, field)] : [];
    }),
    writes: measureWrites(reach, unattended),
    amounts: movements.map(({ amount }) => amount),
    warnings: distinct([
      ...warningsOf(reach, unattended, amounts),
      ...unattended.flatMap((path) => [...waysRound(reach, path)]),
    ]),
  };
  return { exposure, movements };
}
