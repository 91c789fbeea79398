import type { Entity, Field } from '../../contract/contract.js';
import type { Constraint } from './constraint.js';
import { flowOf } from '../reach/flow.js';
import { entityFrame } from '../reach/frames.js';
import { inputsOf, type Sense, type Source } from '../reach/sources.js';
import type { Reach } from '../reach/reach.js';
import type { EffectOrigin, WritePath } from '../reach/write-path.js';
import { isNumberShape } from '../../contract/sections/shape.js';
import type { RecordRead } from '../reach/reads.js';

/** Something stored that constrains an agent: a field, or else which records of the entity exist. */
export interface Anchor extends Cause {
  readonly entity: Entity;
  readonly field?: Field;
  /** As in `Source`. `choice`: the field only selects among stored values. */
  readonly use: Extract<Source, { use: string }>['use'] | 'choice';
  /** Without `field`: it is which records refer to a given one by this field. */
  readonly through?: Field;
  /** The field is read of each item in a list of referrers. */
  readonly ofReferrer?: true | 'summed';
  /** The way in which it loosens the rule. */
  readonly sense?: Sense;
  /** It puts in the agent's scope the records that are read. */
  readonly scopes?: true;
  /** The writes by which a change of it would reach the rule. */
  readonly paths: readonly WritePath[];
}

export interface Cause {
  readonly constraint: Constraint;
  /** The anchor that is made from it, and the effect that does so, unless a `bind` does. Absent: the rule reads it. */
  readonly feeds?: { readonly anchor: Anchor; readonly by?: EffectOrigin };
}

/** Finds the anchors among what an expression depends on. */
export class AnchorFinder {
  constructor(private readonly reach: Reach) {}

  read(sources: readonly Source[], cause: Cause): Anchor[] {
    return sources.flatMap((source): Anchor[] => {
      if (source.kind === 'field')
        return this.at(source.entity, source.field, source.use, cause).map((anchor) => ({
          ...anchor,
          sense: source.sense,
          ofReferrer: source.ofReferrer,
        }));
      if (source.kind !== 'record') return [];
      const through =
        source.through === undefined ? undefined : this.reach.field(source.entity, source.through);
      const uses = mayBeNegative(this.reach, source.amounts)
        ? (['present', 'absent'] as const)
        : [source.use];
      return uses
        .flatMap((use) => this.at(source.entity, undefined, use, cause))
        .map((anchor) => ({ ...anchor, through }));
    });
  }

  /** The fields that put picked records in scope. */
  scoping(sources: readonly Source[], cause: Cause): Anchor[] {
    return sources.flatMap((source) => {
      if (source.kind !== 'pick' && source.kind !== 'search') return [];
      const entity = this.reach.contract.entities.get(source.entity);
      if (!entity) return [];
      return this.reach.roles
        .flatMap((role) => role.grants.get(`${entity.name}.read`)?.when ?? [])
        .flatMap(({ node }) => inputsOf(flowOf(node, entityFrame(entity)).sources))
        .flatMap(({ name }) => this.at(entity.name, name, 'value', cause))
        .map((anchor) => ({ ...anchor, scopes: true as const }));
    });
  }

  at(entityName: string, fieldName: string | undefined, use: Anchor['use'], cause: Cause): Anchor[] {
    const entity = this.reach.contract.entities.get(entityName);
    if (!entity) return [];
    const anchor = { ...cause, entity, use, paths: this.reach.pathsTo(entityName) };
    if (fieldName === undefined) return [anchor];
    const field = entity.fields.get(fieldName);
    return field ? [{ ...anchor, field }] : [];
  }
}

export function mayBeNegative(reach: Reach, amounts: readonly RecordRead[] = []): boolean {
  return amounts.some(({ entity, field }) => {
    const shape = reach.field(entity, field)?.shape;
    return !shape || !isNumberShape(shape) || (shape.min?.startsWith('-') ?? true);
  });
}

export function keyOf({ entity, field }: Anchor): string {
  return `${entity.name}.${field?.name ?? ''}`;
}

/** Which actions rest on each anchor, by a rule that reads it or an anchor that is made from it. */
export class Reliance {
  readonly #byKey = new Map<string, { readonly actions: Set<string>; readonly feeds: Set<string> }>();

  add(anchor: Anchor): void {
    const entry = this.#byKey.get(keyOf(anchor)) ?? { actions: new Set(), feeds: new Set() };
    this.#byKey.set(keyOf(anchor), entry);
    if (anchor.feeds) entry.feeds.add(keyOf(anchor.feeds.anchor));
    else for (const action of anchor.constraint.actions) entry.actions.add(action);
  }

  actionsOn(anchor: Anchor): Set<string> {
    const keys = new Set([keyOf(anchor)]);
    for (const key of keys) for (const fed of this.#byKey.get(key)?.feeds ?? []) keys.add(fed);
    return new Set([...keys].flatMap((key) => [...(this.#byKey.get(key)?.actions ?? [])]));
  }
}
