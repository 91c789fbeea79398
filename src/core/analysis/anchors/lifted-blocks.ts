import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import { factsOf, operands, settledValue, stepsOf } from '../reach/conditions.js';
import type { Reach } from '../reach/reach.js';
import { supposing } from '../reach/supposing.js';
import { nodesIn } from '../../expression/walk.js';
import type { WritePath } from '../reach/write-path.js';
import type { Anchor } from './anchors.js';

/**
 * Whether an effect switches a rule off, whatever someone else had stored: `frozen: false` under `!card.frozen`, or
 * `unset: [cap]` under `!has(card.cap) || amount <= card.cap`. A move that the contract spells out, by transitions or
 * by a rule of the write on that field, is a step of a workflow. So is one in records that agents create,
 * or of a field that the held-back action writes itself, which `guards.ts` judges.
 */
export function liftsBlock(reach: Reach, path: WritePath, anchor: Anchor): boolean {
  const { entity, field, feeds, constraint } = anchor;
  const { condition } = constraint;
  const { effect, operation } = path;
  if (!effect || operation !== 'update' || !condition || !field || feeds || field.transitions) return false;
  const assigned = effect.values.get(field.name);
  const value = assigned && settledValue(assigned);
  if (value === undefined && !effect.definition.unset.includes(field.name)) return false;

  const isMember = (node: Node): boolean =>
    node.kind === 'select' &&
    node.member === field.name &&
    node.target.type.kind === 'record' &&
    node.target.type.entity === entity.name;
  const isOwn = (node: Node): boolean =>
    [field.name, `old.${field.name}`].includes(stepsOf({ ...condition, node })?.join('.') ?? '');
  const isField = (node: Node): boolean => isMember(node) || (condition.isOwn === true && isOwn(node));
  const written = (node: Node): Value | undefined => {
    if (node.kind === 'has' && isField(node.operand)) return value !== undefined;
    return isField(node) ? value : undefined;
  };
  const passes = (part: Node): boolean =>
    nodesIn(part).some(isField) && settledValue(supposing(part, written)) === true;

  return (
    operands(condition.node, '&&').some(passes) &&
    !factsOf(effect.call, '', '').some(({ node }) => nodesIn(node).some(isMember)) &&
    !reach.writing(entity.name, field.name).some(({ action }) => constraint.actions.includes(action)) &&
    !reach.mayCreate(entity.name)
  );
}
