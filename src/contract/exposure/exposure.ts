import type { Action, Contract } from '../contract.js';
import { isNumberShape } from '../sections/shape.js';
import { controlOf, loosest, type Control } from './control.js';
import { measureAmount, measureWrites, type Measure } from './measure.js';
import { warningsOf, type Warning } from './warnings.js';
import { AgentWrites, takesInput, type WritePath } from './write-path.js';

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
  readonly roles: readonly string[];
  /** No call of it is committed without an approval. */
  readonly needs_person: boolean;
  readonly inputs: readonly { readonly name: string; readonly control: Control }[];
  readonly writes: Measure;
  /** The increases of each number field that it writes. */
  readonly amounts: readonly (Measure & { readonly field: string })[];
  readonly warnings: readonly Warning[];
}

/** Never understates: what the analysis does not understand is `free` and `unbounded`. */
export function exposureOf(contract: Contract): Exposure {
  const writes = new AgentWrites(contract);
  const entities = [...contract.entities.values()];
  return {
    contract: contract.id,
    actions: [...contract.actions.values()].flatMap((action) => {
      const paths = writes.paths.filter((path) => path.action === action.name);
      return paths.length > 0 ? [actionExposure(writes, action, paths)] : [];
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

function actionExposure(writes: AgentWrites, action: Action, paths: readonly WritePath[]): ActionExposure {
  const fields = action.operation === 'delete' ? [] : [...action.entity.fields.values()];
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const amounts = fields.flatMap((field) => {
    const writing = isNumberShape(field.shape) ? paths.filter((path) => path.writes.has(field.name)) : [];
    return writing.length > 0 ? [{ field, measure: measureAmount(writes, writing, field) }] : [];
  });
  return {
    action: action.name,
    roles: paths.map(({ role }) => role.name),
    needs_person: unattended.length === 0,
    inputs: fields.flatMap((field) => {
      const setting = paths.filter((path) => field.bind !== undefined || takesInput(path, field));
      const control = loosest(setting.map((path) => controlOf(writes, path, field)));
      return setting.length > 0 ? [{ name: field.name, control }] : [];
    }),
    writes: measureWrites(writes, unattended),
    amounts: amounts.map(({ field, measure }) => ({ field: field.name, ...measure })),
    warnings: warningsOf(writes, unattended, amounts),
  };
}
