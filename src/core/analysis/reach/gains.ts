import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { freeVariables, nodesIn } from '../../expression/walk.js';
import { factsOf } from './conditions.js';
import { added, isNeverPositive, linearOf, nothing, type Linear, type Premises } from './linear.js';
import type { Reach } from './reach.js';
import { isOrdered, type Sense } from './sources.js';
import { isNonNegative, movesOf } from './steps.js';
import type { WritePath } from './write-path.js';

/**
 * How far an effect moves a number or a time in this sense, over the action's inputs: negative if it moves the
 * other way. A new record gains its whole value.
 */
export function gainOf(
  reach: Reach,
  path: WritePath,
  field: string,
  sense: Sense | undefined,
): Linear | undefined {
  const value = path.effect?.values.get(field);
  if (!value || !isOrdered(value.type) || (sense !== 'rises' && sense !== 'falls')) return undefined;
  if (path.operation === 'create') return sense === 'rises' ? linearOf(value) : undefined;
  const old = storedValue(path, field);
  // A `let` holds the field as it was before the action, and an earlier write may have changed it since.
  const readsOfField = (node: Node | undefined): number =>
    (node ? nodesIn(node) : []).filter((part) => part.kind === 'select' && part.member === field).length;
  const isThroughLet = readsOfField(value) > readsOfField(path.effect?.definition.set.get(field)?.value.node);
  if (!old || (isThroughLet && writesBefore(reach, path).some(({ writes }) => writes.has(field))))
    return undefined;
  return added(nothing, added(linearOf(value), linearOf(old), -1), sense === 'rises' ? 1 : -1);
}

/** Whether the path can only move the field against a rule that is helped in this sense. */
export function tightens(reach: Reach, path: WritePath, field: string, sense: Sense | undefined): boolean {
  if (sense === 'presence') return reach.runs(path, field);
  if (!sense || path.operation !== 'update') return false;
  const value = path.effect?.written.get(field);
  if (value?.type.kind === 'list') {
    if (sense === 'falls') return reach.runs(path, field);
    const whole = value.kind === 'comprehension' && value.macro === 'filter' ? value.target : undefined;
    return whole?.kind === 'select' && whole.member === field && !!path.effect?.isTarget(whole.target);
  }
  if (movesOf(reach, path, field, sense === 'rises' ? 'increase' : 'decrease')?.length === 0) return true;
  const gain = gainOf(reach, path, field, sense);
  return !!gain && isNeverPositive(gain, premisesOf(reach, path));
}

/**
 * As `tightens`, for a value in which no input is free. A stored price is taken to be no less than zero, and a
 * stored time to be no later than now: they are anchors themselves, so an agent cannot make them otherwise.
 */
export function usesUp(reach: Reach, path: WritePath, field: string, sense: Sense | undefined): boolean {
  if (tightens(reach, path, field, sense)) return true;
  const [old, value] = [storedValue(path, field), path.effect?.values.get(field)];
  const gain = gainOf(reach, path, field, sense);
  if (!old || !value || !gain) return false;
  if (isStamp(value)) return sense === 'falls';
  const premises = premisesOf(reach, path);
  const isNonNegative = (part: Node): boolean =>
    premises.isNonNegative(part) ||
    (isNumeric(part.type) && canonicalText(part) !== canonicalText(old) && !subtracts(part));
  // Rounding keeps the order of numbers, so it cannot carry a value past the same point again and again.
  const [exact = value] = value.kind === 'call' && value.name === 'round' ? value.args : [];
  const rounding = added(linearOf(value), linearOf(exact), -1);
  return isNeverPositive(added(gain, rounding, sense === 'rises' ? -1 : 1), { ...premises, isNonNegative });
}

/** What is known of the numbers in an effect. The action's rules speak of the records before its first update. */
export function premisesOf(reach: Reach, path: WritePath): Premises {
  const call = path.effect?.call ?? path;
  const facts = writesBefore(reach, path).length > 0 ? [] : factsOf(call, '', '');
  return {
    isNonNegative: (node) => isNonNegative(reach, call, { node }),
    facts: facts.filter(({ owner, inGrant }) => owner === undefined && !inGrant).map(({ node }) => node),
  };
}

/** The record that an effect updates or deletes, over the action's inputs. */
export function targetOf({ effect, operation }: WritePath): Node | undefined {
  const target = operation === 'create' ? undefined : effect?.definition.target;
  return target && effect?.inlined(target.node);
}

/** The expression that reads the field which an effect assigns. */
export function storedValue(path: WritePath, member: string): Node | undefined {
  const [target, value] = [targetOf(path), path.effect?.values.get(member)];
  return target && value && { kind: 'select', target, member, type: value.type, span: value.span };
}

/** Whether the value is the present time, or a later one. */
export function isStamp(value: Node): boolean {
  return (
    !isNumeric(value.type) && isOrdered(value.type) && freeVariables(value).has('now') && !subtracts(value)
  );
}

function subtracts(node: Node): boolean {
  return nodesIn(node).some(
    (part) =>
      (part.kind === 'call' && part.name === '-') ||
      (part.kind === 'literal' && isOrdered(part.type) && (part.value as string).startsWith('-')),
  );
}

/** The updates of the action that may have run before this effect. An effect with a loop runs before itself. */
function writesBefore(reach: Reach, path: WritePath): WritePath[] {
  const all = reach.effectsOf(path);
  const end = all.indexOf(path) + (path.effect?.definition.forEach ? 1 : 0);
  return all.slice(0, end).filter(({ operation }) => operation === 'update');
}
