import type { ConnectorOperation, Field, NamedAction } from '../../contract/contract.js';
import { freeVariables } from '../../expression/walk.js';
import { requestEntity } from '../../contract/link.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { actionWarnings } from './action-warnings.js';
import type { Reach } from '../reach/reach.js';
import { isZero } from '../reach/bound.js';
import type { Amount, EffectExposure, SendExposure } from './exposure-report.js';
import { amountOf, inputExposure } from './report-rows.js';
import { labelOf, leavesOf, type Leaf } from '../reach/leaves.js';
import { callSpans, effectSpans, inputSpans, writeSpans, type Call } from './measure-action.js';
import type { MeasuredAction, Movement } from './moves.js';
import type { Measure } from './measure.js';
import { measureOf, widest, type Spans } from './spans.js';
import type { WritePath } from '../reach/write-path.js';

/** `paths` are those of the action, for every agent role that holds it. */
export function namedExposure(
  reach: Reach,
  action: NamedAction,
  paths: readonly WritePath[],
): MeasuredAction {
  const held = paths.filter(({ named }) => named);
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const calls: Call[] = unattended
    .filter(({ named }) => named)
    .map((path) => ({
      path,
      effects: unattended.filter(({ effect, role }) => effect && role === path.role),
    }));
  const inputs = [...action.input.fields.values()];
  const anchors = [...inputs.filter(({ shape }) => shape.type === 'reference'), ...action.facts].map(
    ({ name }) => name,
  );
  const measure = (of: (call: Call) => Spans): Measure => measureOf(widest(calls.map(of)), anchors);
  const movement = (name: string, leaf: Leaf, kind: Amount['kind'], of: (call: Call) => Spans): Movement => {
    const spans = widest(calls.map(of));
    const amount = amountOf(name, leaf, kind, measureOf(spans, anchors));
    return {
      action: action.name,
      name: kind === 'input' ? `${action.name}.${name}` : name,
      leaf,
      amount,
      spans,
    };
  };
  const numbers = (leaves: Leaf[]): Leaf[] => leaves.filter(({ shape }) => isNumberShape(shape));

  const exposed = inputs.map((input) => inputExposure(reach, held, input));
  const picks = new Set(exposed.filter(({ control }) => control === 'anchored').map(({ name }) => name));
  const asked = numbers(calls.length > 0 ? inputs.flatMap(leavesOf) : [])
    // A whole number that picks a record is no amount.
    .filter(({ name, shape }) => shape.type !== 'integer' || !picks.has(name))
    .map((leaf) => ({
      ...movement(labelOf(leaf), leaf, 'input', (call) => inputSpans(reach, call, leaf)),
      passedTo: unattended.flatMap((path) => madeFrom(leaf, path)),
    }));

  const entities = new Set(calls.flatMap(({ effects }) => effects.map(({ entity }) => entity)));
  const moved = [...entities].flatMap((entity) =>
    [...entity.fields.values()].flatMap((field) =>
      numbers(leavesOf(field)).flatMap((leaf) =>
        (['increase', 'decrease'] as const).flatMap((direction): Movement[] => {
          const moves = (path: WritePath): boolean =>
            path.entity === entity &&
            path.writes.has(field.name) &&
            (direction === 'increase' || (path.operation === 'update' && leaf.name === field.name));
          const kind = reach.contract.operations.has(entity.name) ? 'sent' : direction;
          const found = movement(`${entity.name}.${labelOf(leaf)}`, leaf, kind, ({ path, effects }) =>
            effectSpans(reach, { path, effects: effects.filter(moves) }, leaf, direction),
          );
          return isZero(found.amount.per_call.bound) ? [] : [found];
        }),
      ),
    ),
  );
  const facts = action.facts.map(({ name, operation, scope }) => ({
    name,
    operation: operation.name,
    scope: scope?.source.trim() ?? null,
  }));
  const sends = [...new Set(action.calls.map(({ operation }) => operation))].map(
    (operation): SendExposure => {
      const open = unattended.filter((path) => path.sends === operation);
      return {
        operation: operation.name,
        url: operation.connector.url ?? null,
        needs_person: open.length === 0,
        arguments: [...requestEntity(operation).fields.values()].flatMap((field) => {
          const giving = open.filter((path) => path.writes.has(field.name));
          return giving.length > 0 ? inputExposure(reach, giving, field) : [];
        }),
        times: measure((call) => writeSpans(reach, only(call, operation))),
      };
    },
  );
  const exposure = {
    action: action.name,
    ...(action.description === undefined ? {} : { description: action.description }),
    roles: held.map(({ role }) => role.name),
    needs_person: calls.length === 0,
    inputs: exposed,
    effects: action.effects.map((definition): EffectExposure => {
      const open = unattended.filter(({ effect }) => effect?.definition === definition);
      const fields = [...definition.set.keys(), ...definition.unset];
      return {
        operation: definition.operation,
        entity: definition.entity,
        fields: fields.filter((name) => open.length === 0 || open.some((path) => path.writes.has(name))),
        needs_person: open.length === 0,
      };
    }),
    calls: measure(({ path }) => callSpans(reach, path)),
    ...(facts.length > 0 && { facts }),
    ...(sends.length > 0 && { sends }),
    writes: measure((call) => writeSpans(reach, only(call, undefined))),
    amounts: [...asked, ...moved].map(({ amount }) => amount),
    warnings: actionWarnings(reach, unattended),
  };
  const isActing = calls.some(({ effects }) => effects.length > 0);
  return { exposure, movements: isActing ? [...asked, ...moved] : [] };
}

function madeFrom(input: Leaf, { effect, entity }: WritePath): Field[] {
  const [name = ''] = input.name.split('.');
  return [...(effect?.values ?? [])].flatMap(([field, value]) =>
    freeVariables(value).has(name) ? (entity.fields.get(field) ?? []) : [],
  );
}

/** With only the effects that call this operation or, with none, those that write. */
function only({ path, effects }: Call, operation: ConnectorOperation | undefined): Call {
  return { path, effects: effects.filter(({ sends }) => sends === operation) };
}
