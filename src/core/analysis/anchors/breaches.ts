import type { Expression } from '../../expression/expression.js';
import type { Field } from '../../contract/contract.js';
import { referredEntities } from '../../contract/references.js';
import { AnchorFinder, keyOf, Reliance, type Anchor } from './anchors.js';
import { constraintsOf } from './constraints.js';
import { decidingExistence, decidingValue, type EffectPart } from '../reach/effect-sources.js';
import { flowOf } from '../reach/flow.js';
import { entityFrame } from '../reach/frames.js';
import { asValue, inSense, inputsOf, type InputSource, type Source } from '../reach/sources.js';
import { tightens } from '../reach/gains.js';
import { liftsBlock } from './lifted-blocks.js';
import { isReceipt, payerOf, renews } from './tallies.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';
import { changesList, editsForOthers, onlyCountsAgainst } from './swayed-referrers.js';
import { isWaived } from '../../contract/waiver.js';

/** A path that lets an agent write an anchor. */
export interface Breach {
  readonly anchor: Anchor;
  readonly path: WritePath;
  /** The action that makes the write, and each one that a rule on this anchor holds back. */
  readonly actions: readonly string[];
  /** The effect needs no input to loosen the rule: repeating it is enough. */
  readonly renews?: true;
  /** The effect needs no input either: what it writes makes the rule pass. */
  readonly lifts?: true;
  /** For an effect that creates or updates: the input, and where it gets in. */
  readonly entry?: { readonly input: string; readonly part: EffectPart };
}

type Found = Omit<Breach, 'actions'>;

/** Each pair of an anchor and a path that takes it from an agent's input, once, by its shortest chain. */
export function breachesOf(reach: Reach): Breach[] {
  const finder = new AnchorFinder(reach);
  const constraints = constraintsOf(reach);
  const queue = [
    ...constraints.flatMap((constraint) => finder.read(constraint.reads, { constraint })),
    ...constraints.flatMap((constraint) => finder.scoping(constraint.reads, { constraint })),
  ];
  const breaches: Found[] = [];
  const reliance = new Reliance();
  const seen = new Pairs();
  for (const found of queue) {
    const anchor = unexcused(found);
    if (!anchor) continue;
    reliance.add(anchor);
    const { entity, field, use, sense, constraint } = anchor;
    const name = keyOf(anchor);
    const followed = [
      name,
      use,
      sense,
      isCopied(anchor),
      constraint.byType,
      constraint.isValue,
      !constraint.undoneBy,
    ].join(' ');
    if (anchor.through) {
      for (const path of anchor.paths)
        if (changesList(reach, path, anchor) && seen.add(`${name}<${anchor.through.name}`, path))
          breaches.push({ anchor, path });
      continue;
    }
    const skipsCreates = anchor.ofReferrer && onlyCountsAgainst(reach, anchor, constraints);
    const paths = anchor.paths.filter(({ operation }) => !skipsCreates || operation !== 'create');
    for (const path of anchor.ofReferrer ? paths : [])
      if (editsForOthers(path, anchor) && reaches(path, anchor, reach) && seen.add(name, path))
        breaches.push({ anchor, path });

    for (const path of anchor.paths)
      if (liftsBlock(reach, path, anchor) && reaches(path, anchor, reach) && seen.add(name, path))
        breaches.push({ anchor, path, lifts: true });
    const open = paths.filter(
      (path) => !seen.has(followed, path) && reaches(path, anchor, reach) && seen.add(followed, path),
    );
    if (field?.bind) {
      if (seen.add(followed, field) || open.length > 0)
        queue.push(...operandsOf(anchor, field.bind, open, finder));
      continue;
    }
    for (const path of open) {
      const cause = { constraint, feeds: { anchor, by: path.effect } };
      const payer = payerOf(reach, path, anchor, constraints);
      if (payer) {
        if (`${payer.entity}.${payer.field}` !== name) queue.push(...finder.read([payer], cause));
        continue;
      }
      const parts = partsOf(path, anchor);
      const breach: Found | undefined =
        breachBy(path, anchor, parts) ??
        (renews(reach, path, anchor) ? { anchor, path, renews: true } : undefined);
      if (breach && seen.add(name, path)) breaches.push(breach);
      const runs = field && reach.runs(path, field.name);
      if (breach || (runs && constraint.byType)) continue;
      const isBase = (source: Source): boolean =>
        source.kind === 'field' && source.entity === entity.name && source.field === field?.name;
      const sources = parts
        .flatMap((part) => behind(anchor, part.sources))
        .filter((source) => !runs || !isBase(source));
      queue.push(...finder.read(sources, cause), ...finder.scoping(sources, cause));
    }
  }
  return breaches.map((breach) => ({
    ...breach,
    actions: [breach.path.action, ...reliance.actionsOn(breach.anchor)],
  }));
}

/** The anchor with the paths that its `agent_writable` leaves. That excuses no other anchor which an effect fills from this one. */
function unexcused(anchor: Anchor): Anchor | undefined {
  const target = anchor.field ?? anchor.entity;
  if (target.agentWritable === undefined || isCopied(anchor)) return anchor;
  return target.waivers && { ...anchor, paths: anchor.paths.filter((path) => !isWaived(target, path)) };
}

function isCopied({ feeds }: Anchor): boolean {
  return feeds !== undefined && (feeds.by !== undefined || isCopied(feeds.anchor));
}

/** Whether the write could loosen the rule by way of this anchor. */
function reaches(path: WritePath, anchor: Anchor, reach: Reach): boolean {
  const { field, use, sense, constraint, feeds, scopes } = anchor;
  if (constraint.undoneBy) return constraint.undoneBy.includes(path);
  // An agent's own proposal can name only a record in its scope, and never the id of a new one.
  if (!path.effect && (use === 'choice' || use === 'id') && !field?.bind) return false;
  if (!field) return path.operation === (use === 'absent' ? 'delete' : 'create') && !path.needsPerson;
  if (!reach.decides(path, field) && !reach.primes(path, field)) return false;
  if (tightens(reach, path, field.name, sense)) return false;
  if (feeds) return !isReceipt(reach, path, field, feeds.anchor);
  return scopes === true || anchor.ofReferrer !== undefined || !constraint.ignores?.(path, field);
}

function partsOf({ effect: by, operation }: WritePath, { field, use }: Anchor): EffectPart[] {
  if (!by || operation === 'delete') return [];
  if (field) return decidingValue(by.action, by.definition, field.name);
  return use === 'id' && !by.definition.target ? [] : decidingExistence(by.action, by.definition);
}

function breachBy(path: WritePath, anchor: Anchor, parts: readonly EffectPart[]): Found | undefined {
  if (!path.effect || path.operation === 'delete') return { anchor, path };
  for (const part of parts) {
    const input = inputsOf(part.sources).find(
      ({ influence }) => influence === 'free' || (influence === 'picked' && isOnPath(anchor)),
    );
    if (input) return { anchor, path, entry: { input: input.name, part } };
  }
  return undefined;
}

/** Picking a record in scope is no write, unless the pick itself becomes a stored reference on the path. */
function isOnPath({ field, use }: Anchor): boolean {
  return use === 'path' && holdsReferences(field);
}

function holdsReferences(field: Field | undefined): boolean {
  return field !== undefined && referredEntities(field.shape).length > 0;
}

/** The sources of an anchor's value. Only one that is copied onto the path is on the path itself. */
function behind(anchor: Anchor, sources: readonly Source[]): Source[] {
  return inSense(anchor.sense, sources).map((source) =>
    source.kind === 'field'
      ? { ...source, use: source.use === 'value' && isOnPath(anchor) ? 'path' : 'value' }
      : source,
  );
}

/** What a bound anchor is derived from. `deriving` are the paths on which its siblings count. */
function operandsOf(
  anchor: Anchor,
  bind: Expression,
  deriving: readonly WritePath[],
  finder: AnchorFinder,
): Anchor[] {
  const { entity, field, constraint, use } = anchor;
  const sources = asValue(bind.node.type, flowOf(bind.node, entityFrame(entity)).sources);
  const cause = { constraint, feeds: { anchor } };
  const useOf = ({ influence }: InputSource): Anchor['use'] => {
    if (influence === 'free') return 'value';
    return influence === 'picked' && holdsReferences(field) ? use : 'choice';
  };
  const siblings = inputsOf(inSense(anchor.sense, sources)).flatMap((input) =>
    finder
      .at(entity.name, input.name, useOf(input), cause)
      // An old value was stored by an earlier write, of any kind.
      .map((operand) => ({ ...operand, sense: input.sense, paths: input.old ? operand.paths : deriving })),
  );
  return [...siblings, ...finder.read(behind(anchor, sources), cause)];
}

/** A set of pairs. */
class Pairs {
  readonly #items = new Map<string, Set<object>>();

  has(key: string, item: object): boolean {
    return this.#items.get(key)?.has(item) === true;
  }

  /** Returns whether the pair is new. */
  add(key: string, item: object): boolean {
    const items = this.#items.get(key) ?? new Set();
    this.#items.set(key, items);
    return items.size < items.add(item).size;
  }
}
