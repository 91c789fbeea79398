import type { Expression } from '../../expression/expression.js';
import type { Field } from '../../contract/contract.js';
import { flowOf } from '../reach/flow.js';
import { effectFrame } from '../reach/frames.js';
import { enforces } from '../reach/gates.js';
import { leavesOf } from '../reach/leaves.js';
import type { Reach } from '../reach/reach.js';
import { readsOf } from '../reach/reads.js';
import { asValue, relevant, type FieldSource, type Source } from '../reach/sources.js';
import { effectOf, type EffectOrigin, type WritePath } from '../reach/write-path.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { ignoredByAction, type Constraint } from './constraint.js';
import { isReceipt } from './tallies.js';

/**
 * What an effect or a call relies on when no person is involved. A stored value that decides whether it is
 * made, how often, on which record or with what, stands where an input could have, and so limits the agent.
 */
export function effectConstraints(reach: Reach, path: WritePath, effect: EffectOrigin): Constraint[] {
  const { entity, operation, writes, sends } = path;
  const { when, forEach, target, set } = effect.definition;
  const { frame } = effectFrame(effect.action, effect.definition);
  const subject = sends ? `the call of \`${path.action}\` to \`${sends.name}\`` : effectOf(effect);

  /** A pick that is only ever added to a history moves no reference that was there. */
  const ofHistory = (source: Source): Source =>
    source.kind === 'field' &&
    reach.writing(source.entity, source.field).every((write) => reach.runs(write, source.field))
      ? { ...source, use: 'value' }
      : source;
  const constraint = (
    key: string,
    expression: Expression | undefined,
    counts: (source: FieldSource) => boolean,
  ): Constraint[] => {
    if (!expression) return [];
    const { node } = expression;
    const { sources } = flowOf(node, frame);
    const reads = (expression === when ? sources : asValue(node.type, sources)).filter((source) => {
      if (source.kind === 'field') return counts(source);
      if (source.kind === 'record' && source.through !== undefined)
        return (
          expression === when || counts({ ...source, kind: 'field', field: source.through, use: 'value' })
        );
      // An effect may ask whether its own record is there yet.
      return source.kind !== 'record' || (source.use !== 'id' && source.entity !== entity.name);
    });
    return [
      {
        title: `The \`${key}\` of ${subject}`,
        source: expression,
        actions: [path.action],
        isValue: expression !== when,
        condition: expression === when ? { node: effect.inlined(node) } : undefined,
        reads: relevant(reads).map(ofHistory),
        ignores: (write, field) =>
          isReceipt(reach, write, field) ||
          ignoredByAction(reach, effect.call, effect.inlined(node))(write, field),
      },
    ];
  };
  const isWritten = (source: FieldSource): boolean =>
    source.entity === entity.name && writes.has(source.field);
  /** What the agent wrote when it made a record is its own input, which has only taken a longer way. */
  const isOthers = (source: FieldSource): boolean => !reach.authors(source.entity, source.field);

  // The references that lead to the changed record are judged once, as its target.
  const toTarget =
    target && operation === 'update' ? readsOf(effect.inlined(target.node), new Map()).others : [];
  const values = [...set].flatMap(([name, { value }]) => {
    const field = entity.fields.get(name);
    if (!field || !writes.has(name)) return [];
    const isAmount = leavesOf(field).some(({ shape }) => isNumberShape(shape));
    const isJudged = isAmount && hasRule(path, field);
    return constraint(name, value, (source) => {
      if (source.entity === entity.name && (source.field === name || !isAmount)) return false;
      if (
        source.use === 'path' &&
        toTarget.some((each) => each.entity === source.entity && each.field === source.field)
      )
        return false;
      return isOthers(source) || (isAmount && !isJudged);
    });
  });
  return [
    ...constraint('when', when, (source) => !isWritten(source) || reach.runs(path, source.field)),
    ...constraint('for_each', forEach?.list, isOthers),
    ...(operation === 'create' ? [] : constraint(operation, target, isOthers)),
    ...values,
  ];
}

/** Whether the written entity bounds the field by a rule of its own, wherever the value comes from. */
function hasRule({ entity, limits }: WritePath, { name, assert, shape }: Field): boolean {
  return (
    assert !== undefined ||
    (isNumberShape(shape) && shape.max !== undefined) ||
    entity.draws.some(({ field }) => field === name) ||
    entity.checks.some((check) => enforces(check) && check.assert.variables.has(name)) ||
    limits.some(
      (limit) =>
        enforces(limit) &&
        limit.sources.some(({ subject, member }) => subject === entity.name && member === name),
    )
  );
}
