import type { NamedAction } from '../contract.js';
import { isNumberShape } from '../sections/shape.js';
import { actionWarnings } from './action-warnings.js';
import { isZero } from './bound.js';
import {
  amountOf,
  inputExposure,
  type ActionExposure,
  type Amount,
  type EffectExposure,
} from './exposure.js';
import { labelOf, leavesOf, type Leaf } from './leaves.js';
import { callSpans, effectSpans, inputSpans, writeSpans, type Call } from './measure-action.js';
import type { Measure } from './measure.js';
import { measureOf, widest, type Spans } from './spans.js';
import type { AgentWrites, WritePath } from './write-path.js';

/** `paths` are those of the action, for every agent role that holds it. */
export function namedExposure(
  writes: AgentWrites,
  action: NamedAction,
  paths: readonly WritePath[],
): ActionExposure {
  const held = paths.filter(({ named }) => named);
  const unattended = paths.filter(({ needsPerson }) => !needsPerson);
  const calls: Call[] = unattended
    .filter(({ named }) => named)
    .map((path) => ({
      path,
      effects: unattended.filter(({ effect, role }) => effect && role === path.role),
    }));
  const inputs = [...action.input.fields.values()];
  const anchors = inputs.filter(({ shape }) => shape.type === 'reference').map(({ name }) => name);
  const measure = (of: (call: Call) => Spans): Measure => measureOf(widest(calls.map(of)), anchors);
  const numbers = (leaves: Leaf[]): Leaf[] => leaves.filter(({ shape }) => isNumberShape(shape));

  const exposed = inputs.map((input) => inputExposure(writes, held, input));
  const picks = new Set(exposed.filter(({ control }) => control === 'anchored').map(({ name }) => name));
  const asked = numbers(calls.length > 0 ? inputs.flatMap(leavesOf) : [])
    // A whole number that picks a record is no amount.
    .filter(({ name, shape }) => shape.type !== 'integer' || !picks.has(name))
    .map((leaf) =>
      amountOf(
        labelOf(leaf),
        leaf,
        'input',
        measure((call) => inputSpans(writes, call, leaf)),
      ),
    );

  const entities = new Set(calls.flatMap(({ effects }) => effects.map(({ entity }) => entity)));
  const moved = [...entities].flatMap((entity) =>
    [...entity.fields.values()].flatMap((field) =>
      numbers(leavesOf(field)).flatMap((leaf) =>
        (['increase', 'decrease'] as const).flatMap((direction): Amount[] => {
          const moves = (path: WritePath): boolean =>
            path.entity === entity &&
            path.writes.has(field.name) &&
            (direction === 'increase' || (path.operation === 'update' && leaf.name === field.name));
          const figures = measure(({ path, effects }) =>
            effectSpans(writes, { path, effects: effects.filter(moves) }, leaf, direction),
          );
          if (isZero(figures.per_call.bound)) return [];
          return [amountOf(`${entity.name}.${labelOf(leaf)}`, leaf, direction, figures)];
        }),
      ),
    ),
  );
  return {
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
    calls: measure(({ path }) => callSpans(writes, path)),
    writes: measure((call) => writeSpans(writes, call)),
    amounts: [...asked, ...moved],
    warnings: actionWarnings(writes, unattended),
  };
}
