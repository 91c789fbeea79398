import type { Contract, Field, Operation, RecordAction } from '../contract.js';
import { isNumberShape } from '../sections/shape.js';
import { waysRound } from './action-warnings.js';
import { AgentWrites } from './agent-writes.js';
import { eitherSay, sayOf, type Say } from './control.js';
import { isNested, labelOf, leavesOf } from './leaves.js';
import { callSpans, nestedPerWrite } from './measure-action.js';
import { measureAmount, measureWrites, type Measure } from './measure.js';
import { namedExposure } from './named-exposure.js';
import { measureOf, scaled, widest } from './spans.js';
import type { Direction } from './steps.js';
import { distinct, warningsOf, type Warning } from './warnings.js';
import { takesInput, type WritePath } from './write-path.js';

/** What a fully hijacked agent can do with no person involved. It is the JSON report as it stands. */
export interface Exposure {
  readonly contract: string;
  readonly actions: readonly ActionExposure[];
  readonly reads: readonly { readonly entity: string; readonly role: string; readonly when: string | null }[];
  /** `target` is an entity, or `entity.field`. */
  readonly agent_writable: readonly { readonly target: string; readonly reason: string }[];
}

export interface ActionExposure {
  readonly action: string;
  readonly description?: string;
  readonly roles: readonly string[];
  /** No call of it is committed without an approval. */
  readonly needs_person: boolean;
  readonly inputs: readonly InputExposure[];
  /** Only a named action has `effects` and `calls`. */
  readonly effects?: readonly EffectExposure[];
  readonly calls?: Measure;
  /** Only a named action that has any has `facts` and `sends`. */
  readonly facts?: readonly FactExposure[];
  readonly sends?: readonly SendExposure[];
  readonly writes: Measure;
  readonly amounts: readonly Amount[];
  readonly warnings: readonly Warning[];
}

export interface InputExposure extends Say {
  readonly name: string;
  /** The values within a list, map or object. */
  readonly parts?: readonly InputExposure[];
}

export interface EffectExposure {
  readonly operation: Operation;
  readonly entity: string;
  readonly fields: readonly string[];
  readonly needs_person: boolean;
}

export interface FactExposure {
  readonly name: string;
  readonly operation: string;
  readonly scope: string | null;
}

/** All of an action's calls of one operation of another system. */
export interface SendExposure {
  readonly operation: string;
  readonly url: string;
  readonly needs_person: boolean;
  readonly arguments: readonly InputExposure[];
  readonly times: Measure;
}

/** The sum of a named action's input, of an argument that it sends, or of the increases or decreases of a number that an action writes. */
export interface Amount extends Measure {
  readonly field: string;
  readonly kind: 'input' | 'sent' | Direction;
  readonly currency?: string;
}

/** Never understates: what the analysis does not understand is `free` and `unbounded`. */
export function exposureOf(contract: Contract): Exposure {
  const writes = new AgentWrites(contract);
  const entities = [...contract.entities.values()];
  return {
    contract: contract.id,
    actions: [...contract.actions.values()].flatMap((action) => {
      const paths = writes.paths.filter((path) => path.action === action.name);
      if (paths.length === 0) return [];
      return action.kind === 'named'
        ? namedExposure(writes, action, paths)
        : actionExposure(writes, action, paths);
    }),
    reads: entities.flatMap(({ name: entity }) =>
      writes.roles.flatMap(({ name: role, grants }) => {
        const grant = grants.get(`${entity}.read`);
        return grant ? [{ entity, role, when: grant.when?.source.trim() ?? null }] : [];
      }),
    ),
    agent_writable: entities.flatMap(({ name, agentWritable, fields }) =>
      [
        { target: name, reason: agentWritable },
        ...[...fields.values()].map((field) => ({
          target: `${name}.${field.name}`,
          reason: field.agentWritable,
        })),
      ].flatMap(({ target, reason }) => (reason === undefined ? [] : [{ target, reason }])),
    ),
  };
}

export function inputExposure(writes: AgentWrites, paths: readonly WritePath[], field: Field): InputExposure {
  const of = (each: Field): InputExposure => ({
    name: labelOf(each),
    ...eitherSay(paths.map((path) => sayOf(writes, path, each))),
  });
  return isNested(field.shape) && !field.bind ? { ...of(field), parts: leavesOf(field).map(of) } : of(field);
}

export function amountOf(field: string, { shape }: Field, kind: Amount['kind'], measure: Measure): Amount {
  const currency = isNumberShape(shape) ? shape.currency : undefined;
  return { field, kind, ...(currency === undefined ? {} : { currency }), ...measure };
}

function actionExposure(
  writes: AgentWrites,
  action: RecordAction,
  paths: readonly WritePath[],
): ActionExposure {
  const fields = action.operation === 'delete' ? [] : [...action.entity.fields.values()];
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const amounts = fields.flatMap((field) => {
    const writing = isNumberShape(field.shape) ? paths.filter((path) => path.writes.has(field.name)) : [];
    return writing.length > 0 ? [{ field, measure: measureAmount(writes, writing, field) }] : [];
  });
  const nested = fields
    .filter(({ shape }) => isNested(shape))
    .flatMap((field) => {
      const writing = paths.filter((path) => path.writes.has(field.name));
      const count = widest(writing.map((path) => callSpans(writes, path)));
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
      return setting.length > 0 ? [inputExposure(writes, setting, field)] : [];
    }),
    writes: measureWrites(writes, unattended),
    amounts: [
      ...amounts.map(({ field, measure }) => amountOf(field.name, field, 'increase', measure)),
      ...nested,
    ],
    warnings: distinct([
      ...warningsOf(writes, unattended, amounts),
      ...unattended.flatMap((path) => [...waysRound(writes, path)]),
    ]),
  };
}
