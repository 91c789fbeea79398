/**
 * A write that moves an anchor the way that loosens its rule is safe only if the agent cannot go on making it:
 * the action gives up as much elsewhere (`payerOf`), or it uses up something that is not to be had again for
 * nothing (`renews`). A tally is an anchor that the agent's own actions use up, such as `spent` or `balance`.
 */
import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import { isNumeric } from '../../expression/type.js';
import { freeVariables, nodesIn } from '../../expression/walk.js';
import type { Field } from '../../contract/contract.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import { gainOf, premisesOf, targetOf, tightens, usesUp } from '../reach/gains.js';
import { unknownMark } from '../reach/inline.js';
import { added, casesOf, isNeverPositive, linearOf, nothing, type Linear } from '../reach/linear.js';
import type { Reach } from '../reach/reach.js';
import { readsOf, type RecordRead } from '../reach/reads.js';
import { isOrdered, type FieldSource, type Sense } from '../reach/sources.js';
import type { WritePath } from '../reach/write-path.js';
import type { Anchor } from './anchors.js';
import type { Constraint } from './constraint.js';
import { guardsOf, runsWhenever, type Guard } from './guards.js';

type FieldAnchor = Anchor & { readonly field: Field };

/** The number from which the action always takes what this effect gains, if it cannot take without end. */
export function payerOf(
  reach: Reach,
  path: WritePath,
  { entity, field, sense }: Anchor,
  constraints: readonly Constraint[],
): FieldSource | undefined {
  if (!field || !path.effect || !isNumberShape(field.shape) || (sense !== 'rises' && sense !== 'falls'))
    return undefined;
  const own: FieldSource = { kind: 'field', entity: entity.name, field: field.name, use: 'value', sense };
  const net = netGain(reach, path, own);
  if (!net) return undefined;
  const isEnough = (payer: FieldSource, rest: Linear): boolean =>
    hasEnd(reach, payer, path.action, constraints) && isNeverPositive(rest, premisesOf(reach, path));
  if (isEnough(own, net)) return own;

  const effects = reach.effectsOf(path);
  const payers = effects.flatMap((taking) =>
    [...taking.writes].flatMap((name) =>
      (['rises', 'falls'] as const)
        .filter((way) => tightens(reach, taking, name, way))
        .map((way) => ({ ...own, entity: taking.entity.name, field: name, sense: way })),
    ),
  );
  return payers.find((payer) => {
    const loss = isSame(payer, own) ? undefined : netGain(reach, path, payer);
    if (!loss || !isEnough(payer, added(net, loss))) return false;
    const refills = reach
      .writing(payer.entity, payer.field)
      .filter((write) => !tightens(reach, write, payer.field, payer.sense));
    const isMinted = (write: WritePath): boolean =>
      write.operation === 'create' && write.entity !== entity && !pays(reach, write, own);
    if (refills.some(isMinted)) return false;
    if (refills.every(({ operation }) => operation === 'create')) return true;
    // The amount can be moved back and forth, so whatever else the action did with it would be had each time.
    const moved = new Set([...net.parts.values()].flatMap(({ node }) => [...freeVariables(node)]));
    return effects.every(({ effect, entity: { name } }) =>
      [...(effect?.values ?? [])].every(
        ([each, value]) =>
          [own, payer].some((end) => isSame(end, { entity: name, field: each })) ||
          !nodesIn(value).some(
            (part) => isNumeric(part.type) && [...freeVariables(part)].some((input) => moved.has(input)),
          ),
      ),
    );
  });
}

/** Whether an effect in which no input is free loosens the rule further each time that it is repeated. */
export function renews(reach: Reach, path: WritePath, anchor: Anchor): boolean {
  const { field, sense, constraint } = anchor;
  if (constraint.undoneBy) return true;
  const value = field && path.effect?.values.get(field.name);
  if (!field || !path.effect || sense === 'presence' || usesUp(reach, path, field.name, sense)) return false;
  const own = { entity: path.entity.name, field: field.name };
  const isTally = reach
    .writing(own.entity, own.field)
    .some((use) =>
      reach.runs(use, own.field)
        ? !sense || usesUp(reach, use, own.field, sense)
        : constraint.actions.includes(use.action) && usesUp(reach, use, own.field, sense),
    );
  const limits = isTally || !constraint.isValue;

  let repeats: boolean;
  if (path.operation === 'create') {
    if (isTally && path.effect.definition.target && reach.mayReplace(own.entity)) return true;
    const isRoom = (read: RecordRead): boolean =>
      isSame(read, own) ||
      reach
        .writing(read.entity, read.field)
        .some((use) => reach.runs(use, read.field) && usesUp(reach, use, read.field, 'rises'));
    repeats = limits && !!value && isNumeric(value.type) && sense !== 'falls' && readsIn(value).some(isRoom);
  } else if (reach.runs(path, own.field)) {
    repeats = !keepsCount(reach, path, { ...anchor, field }, isTally);
  } else {
    const followsClock = !!value && limits && sense === 'rises' && freeVariables(value).has('now');
    repeats = isTally || followsClock || (!!value && isOrdered(value.type) && buildsOn(reach, value, own));
  }
  return repeats && !guardsOf(reach, path).some((guard) => runsOut(reach, path, { ...own, sense }, guard));
}

/**
 * Whether a create only writes down an amount that the same action moves: draws, sends, or adds to or takes
 * from a record. Paying that amount back gives the agent nothing. With `tally`, it must have been taken from that.
 */
export function isReceipt(reach: Reach, write: WritePath, { name }: Field, tally?: Anchor): boolean {
  if (write.operation !== 'create') return false;
  if (!tally && write.entity.draws.some(({ field }) => field === name)) return true;
  const value = write.effect?.values.get(name);
  if (!value || !isNumeric(value.type) || write.effect?.definition.forEach) return false;
  const isCovered = (path: WritePath, field: string, sense: Sense | undefined): boolean => {
    const gain = reach.runs(path, field) ? gainOf(reach, path, field, sense) : undefined;
    return !!gain && isNeverPositive(added(linearOf(value), gain), premisesOf(reach, path));
  };
  return reach.effectsOf(write).some((path) => {
    const { effect, sends, entity, writes } = path;
    if (!effect || effect.definition.when || effect.definition.forEach) return false;
    if (!tally && sends)
      return [...effect.values.values()].some((sent) => canonicalText(sent) === canonicalText(value));
    if (!tally)
      return [...writes].some((field) => isCovered(path, field, 'rises') || isCovered(path, field, 'falls'));
    const { field, sense } = tally;
    return (
      !!field &&
      entity === tally.entity &&
      tightens(reach, path, field.name, sense) &&
      isCovered(path, field.name, sense)
    );
  });
}

type Stock = RecordRead & { readonly sense?: Sense | undefined };

/** The most that the action gains in one field, over all its records, in a run in which `path` is made. */
function netGain(reach: Reach, path: WritePath, { entity, field, sense }: Stock): Linear | undefined {
  let net = nothing;
  for (const write of reach.effectsOf(path)) {
    if (write.entity.name !== entity || !write.writes.has(field)) continue;
    const gain = gainOf(reach, write, field, sense);
    const takes = tightens(reach, write, field, sense);
    const loops = write.effect?.definition.forEach !== undefined;
    if (takes && (!gain || loops || !runsWhenever(write, path))) continue;
    // A gain that may be negative would hide another.
    const gives = gain && isNeverPositive(added(nothing, gain, -1), premisesOf(reach, write));
    if (!gain || loops || !(takes || gives)) return undefined;
    net = added(net, gain);
  }
  return net;
}

/** Whether the type, or a rule on the action, stops the number from being used up for ever. */
function hasEnd(
  reach: Reach,
  payer: FieldSource,
  action: string,
  constraints: readonly Constraint[],
): boolean {
  const shape = reach.field(payer.entity, payer.field)?.shape;
  if (!shape || !isNumberShape(shape)) return false;
  return (
    (payer.sense === 'rises' ? shape.min : shape.max) !== undefined ||
    constraints.some(
      ({ actions, reads }) =>
        actions.includes(action) &&
        reads.some((read) => read.kind === 'field' && isSame(read, payer) && read.sense === payer.sense),
    )
  );
}

/** Whether the guard lets the effect run only so often. What refills the guard must pay for what the effect gains. */
function runsOut(reach: Reach, path: WritePath, anchor: Stock, { marker, records, refills }: Guard): boolean {
  const gain = gainOf(reach, path, anchor.field, anchor.sense);
  const isHeldIn = (holder: Node): boolean =>
    !!gain &&
    gain.constant.lte(0) &&
    [...gain.parts.values()].every(
      ({ node, factor }) =>
        factor.lt(0) || (factor.lte(1) && nodesIn(node).some((part) => isSameNode(part, holder))),
    );
  const list = marker.effect?.definition.forEach?.list;
  const isOwnLoop = list?.canonical === path.effect?.definition.forEach?.list.canonical;
  if (list && !isOwnLoop && !isHeldIn(marker.effect.inlined(list.node))) return false;

  const target = targetOf(path);
  return refills.every((refill) => {
    // A new record is raised no further than any other.
    if (refill.operation === 'create' && target && records.every((record) => isSameNode(record, target)))
      return true;
    if (refill === path) return marker.operation === 'delete' && records.some(isHeldIn);
    if (gain?.parts.size === 0) {
      const cost = refill.effect?.definition.forEach ? undefined : netGain(reach, refill, anchor);
      return !!cost && isNeverPositive(added(gain, cost), premisesOf(reach, refill));
    }
    return refill.operation === 'create' && records.some(isHeldIn) && pays(reach, refill, anchor);
  });
}

/** Whether the action that makes this write always uses up some of the anchor. */
function pays(reach: Reach, write: WritePath, { entity, field, sense }: Stock): boolean {
  return reach
    .effectsOf(write)
    .some(
      (each) => each.entity.name === entity && runsWhenever(each, write) && usesUp(reach, each, field, sense),
    );
}

/**
 * Whether a running change only keeps a record of what happened: a history or a version that the rule does not
 * lean on either way, a serial number, or a total whose items the action writes down.
 */
function keepsCount(
  reach: Reach,
  path: WritePath,
  { field, sense, constraint }: FieldAnchor,
  isTally: boolean,
): boolean {
  const isList = field.shape.type === 'list';
  if (!sense && (isList || constraint.actions.includes(path.action))) return true;
  if (!constraint.isValue || (sense && isTally)) return false;
  if (gainOf(reach, path, field.name, 'rises')?.parts.size === 0) return field.shape.type === 'integer';
  const isHistory = (write: WritePath, name: string): boolean =>
    write.entity.fields.get(name)?.shape.type === 'list' && reach.runs(write, name);
  return reach
    .effectsOf(path)
    .some(
      (write) =>
        (write.operation === 'create' && !write.sends) ||
        [...write.writes].some((name) => isHistory(write, name)),
    );
}

/** Whether the value is worked out from the field, however indirectly. Choosing among copies of it is not. */
function buildsOn(reach: Reach, value: Node, own: RecordRead): boolean {
  const seen = new Set<string>();
  const follow = (node: Node, isWorked: boolean): boolean => {
    if (casesOf(node).length > 0) return casesOf(node).some((each) => follow(each, isWorked));
    const isLost = (part: Node): boolean =>
      part.kind === 'variable' && part.name.startsWith(unknownMark) && isOrdered(part.type);
    if (nodesIn(node).some(isLost)) return true;
    return readsIn(node).some((read) => leadsBack(read, isWorked || node.kind !== 'select'));
  };
  const leadsBack = (read: RecordRead, isWorked: boolean): boolean => {
    if (isSame(read, own)) return isWorked;
    if (seen.size === seen.add(JSON.stringify([read, isWorked])).size) return false;
    const fields = reach.contract.entities.get(read.entity)?.fields;
    const bind = fields?.get(read.field)?.bind;
    if (fields && bind) {
      const { own: siblings, others } = readsOf(bind.node, fields);
      return [...[...siblings].map((field) => ({ ...read, field })), ...others].some((each) =>
        leadsBack(each, true),
      );
    }
    return reach
      .writing(read.entity, read.field)
      .flatMap(({ effect }) => effect?.values.get(read.field) ?? [])
      .some((node) => follow(node, isWorked));
  };
  return follow(value, false);
}

function readsIn(node: Node): readonly RecordRead[] {
  return readsOf(node, new Map()).others;
}

function isSame(a: RecordRead, b: RecordRead): boolean {
  return a.entity === b.entity && a.field === b.field;
}

function isSameNode(a: Node, b: Node): boolean {
  return canonicalText(a) === canonicalText(b);
}
