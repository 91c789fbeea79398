import type { Expression } from '../../expression/expression.js';
import type { Field } from '../contract.js';
import { referredEntities } from '../references.js';
import { AnchorFinder, type Anchor } from './anchors.js';
import { constraintsOf } from './constraints.js';
import { decidingExistence, decidingValue, type EffectPart } from '../reach/effect-sources.js';
import { flowOf } from '../reach/flow.js';
import { entityFrame } from '../reach/frames.js';
import { eitherWay, inputsOf, type InputSource, type Source } from '../reach/sources.js';
import type { Reach } from '../reach/reach.js';
import type { WritePath } from '../reach/write-path.js';

/** A path that lets an agent write an anchor. */
export interface Breach {
  readonly anchor: Anchor;
  readonly path: WritePath;
  /** For an effect that creates or updates: the input, and where it gets in. */
  readonly entry?: { readonly input: string; readonly part: EffectPart };
}

/** Each pair of an anchor and a path that takes it from an agent's input, once, by its shortest chain. */
export function breachesOf(reach: Reach): Breach[] {
  const finder = new AnchorFinder(reach);
  const constraints = constraintsOf(reach);
  const queue = [
    ...constraints.flatMap((constraint) => finder.read(constraint.reads, { constraint })),
    ...constraints.flatMap((constraint) => finder.scoping(constraint.reads, { constraint })),
  ];
  const breaches: Breach[] = [];
  const isNew = firstTimes();
  for (const anchor of queue) {
    if (isExcused(anchor)) continue;
    const { entity, field, use } = anchor;
    const name = `${entity.name}.${field?.name ?? ''}`;
    const followed = `${name} ${use} ${String(isCopied(anchor))}`;
    const open = anchor.paths.filter((path) => isNew(followed, path) && reaches(path, anchor, reach));
    if (field?.bind) {
      if (isNew(followed, field) || open.length > 0)
        queue.push(...operandsOf(anchor, field.bind, open, finder));
      continue;
    }
    for (const path of open) {
      const parts = partsOf(path, anchor);
      const breach = breachBy(path, anchor, parts);
      if (breach && isNew(name, path)) breaches.push(breach);
      const cause = { constraint: anchor.constraint, feeds: { anchor, by: path.effect } };
      const sources = parts.flatMap((part) => behind(anchor, part.sources));
      if (!breach) queue.push(...finder.read(sources, cause), ...finder.scoping(sources, cause));
    }
  }
  return breaches;
}

/** `agent_writable` does not excuse another anchor that an effect fills from the marked one. */
function isExcused(anchor: Anchor): boolean {
  return (anchor.field ?? anchor.entity).agentWritable !== undefined && !isCopied(anchor);
}

function isCopied({ feeds }: Anchor): boolean {
  return feeds !== undefined && (feeds.by !== undefined || isCopied(feeds.anchor));
}

function reaches(path: WritePath, { field, use }: Anchor, reach: Reach): boolean {
  // An agent's own proposal can name only a record in its scope, and never the id of a new one.
  if (!path.effect && (use === 'choice' || use === 'id') && !field?.bind) return false;
  if (field) return reach.decides(path, field) || reach.primes(path, field);
  return path.operation === (use === 'absent' ? 'delete' : 'create') && !path.needsPerson;
}

function partsOf({ effect: by, operation }: WritePath, { field, use }: Anchor): EffectPart[] {
  if (!by || operation === 'delete') return [];
  if (field) return decidingValue(by.action, by.definition, field.name);
  return use === 'id' && !by.definition.target ? [] : decidingExistence(by.action, by.definition);
}

function breachBy(path: WritePath, anchor: Anchor, parts: readonly EffectPart[]): Breach | undefined {
  if (!path.effect || path.operation === 'delete') return { anchor, path };
  for (const part of parts) {
    const input = inputsOf(part.sources).find(
      ({ sway }) => sway === 'free' || (sway === 'picked' && isOnPath(anchor)),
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
  return sources.map((source) =>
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
  const sources = eitherWay(flowOf(bind.node, entityFrame(entity)).sources);
  const cause = { constraint, feeds: { anchor } };
  const useOf = ({ sway }: InputSource): Anchor['use'] => {
    if (sway === 'free') return 'value';
    return sway === 'picked' && holdsReferences(field) ? use : 'choice';
  };
  const siblings = inputsOf(sources).flatMap((input) =>
    finder
      .at(entity.name, input.name, useOf(input), cause)
      // An old value was stored by an earlier write, of any kind.
      .map((operand) => (input.old ? operand : { ...operand, paths: deriving })),
  );
  return [...siblings, ...finder.read(behind(anchor, sources), cause)];
}

/** A test that is true once for each pair. */
function firstTimes(): (key: string, item: object) => boolean {
  const seen = new Map<string, Set<object>>();
  return (key, item) => {
    const items = seen.get(key) ?? new Set();
    seen.set(key, items);
    return items.size < items.add(item).size;
  };
}
