/** What a change of contract asks of each entity's stored records. */
import { operandsOfBind } from '../../contract/bind-operands.js';
import type { Contract, Entity, Field, Part, Shape } from '../../contract/contract.js';
import { renamingBetween } from '../../contract/evolution/renaming-between.js';
import {
  changeTo,
  earlierName,
  movesOf,
  noRenaming,
  type Move,
  type Renaming,
  type SubjectChange,
} from '../../contract/evolution/renaming.js';
import { isSameButForNames, renamedTokens } from '../../contract/evolution/tokens.js';

export interface EntityMigration extends SubjectChange {
  /** Absent if the entity is new, or the earlier contract is unknown. */
  readonly old: Entity | undefined;
  readonly entity: Entity;
  /** Something of it is renamed or removed. */
  readonly isRenamed: boolean;
  /** The fields whose default goes into a record that lacks them. */
  readonly filled: readonly Field[];
  /** The fields whose `bind` is new or has changed. */
  readonly rebound: ReadonlySet<string>;
  readonly removals: readonly Removal[];
}

export interface Removal {
  /** From the entity's fields down, under the earlier names. */
  readonly path: readonly string[];
  /** Why no record may hold it, unless it is meant to go. */
  readonly doubt: string | undefined;
}

export class Migration {
  readonly renaming: Renaming;
  /** By the entity's earlier name. One that is no longer declared has none. */
  readonly bySource: ReadonlyMap<string, EntityMigration>;
  readonly byTarget: ReadonlyMap<string, EntityMigration>;

  constructor(
    /** Absent if there is none, or it no longer compiles. */
    readonly previous: Contract | undefined,
    readonly next: Contract,
    /** The publisher is told what is removed, which is not so when a folder is activated. */
    private readonly isPreviewed: boolean,
  ) {
    this.renaming = previous ? renamingBetween(previous, next) : noRenaming;
    const tokens = renamedTokens(this.renaming);
    const plans = [...next.entities.values()].flatMap((entity) => this.#plan(entity, tokens) ?? []);
    this.bySource = new Map(plans.map((plan) => [plan.from, plan]));
    this.byTarget = new Map(plans.map((plan) => [plan.to, plan]));
  }

  /** The fields whose stored values may be set anew: by a default, a `bind`, or a `bind` that reads those. */
  computedFields(name: string): Set<string> {
    const plan = this.byTarget.get(name);
    const names = new Set([...(plan?.filled.map((field) => field.name) ?? []), ...(plan?.rebound ?? [])]);
    for (const { name: bound } of plan?.entity.boundFields ?? [])
      if (plan && operandsOfBind(plan.entity, bound).some((operand) => names.has(operand))) names.add(bound);
    return names;
  }

  #plan(entity: Entity, tokens: ReturnType<typeof renamedTokens>): EntityMigration | undefined {
    const change = changeTo(this.renaming.entities, entity.name);
    if (!change) return undefined;
    const old = this.previous?.entities.get(change.from);
    const before = ({ name }: Field): Field | undefined =>
      old?.fields.get(earlierName(change.conversion, name) ?? '');
    const isRebound = (field: Field): boolean => {
      const earlier = before(field)?.bind;
      return !earlier || !isSameButForNames(tokens, change, earlier.canonical, field.bind?.canonical ?? '');
    };
    // An optional field that has been cleared under its default stays so.
    const isFilled = (field: Field): boolean => {
      const earlier = before(field);
      if (field.defaultValue === undefined || field.bind || earlier?.optional === false) return false;
      return !field.optional || earlier?.defaultValue === undefined;
    };
    const isOwn = !entity.table;
    return {
      ...change,
      old,
      entity,
      isRenamed: this.renaming.entities.includes(change),
      filled: isOwn ? [...entity.fields.values()].filter(isFilled) : [],
      rebound: new Set(isOwn && old ? entity.boundFields.filter(isRebound).map(({ name }) => name) : []),
      removals: old ? this.#removals(change, old, entity) : [],
    };
  }

  #removals(change: SubjectChange, old: Entity, entity: Entity): Removal[] {
    const moves = movesOf(change).filter(({ kind }) => kind === 'member');
    return moves
      .filter(({ to }) => to === null)
      .map(({ from }) => {
        const path = from.slice(1);
        const name = path.join('.');
        const heir = likelyHeir(moves, from, old, entity);
        const remedy = `To drop its values, add \`removed: [${name}]\` to ${entity.name}`;
        const doubt = heir
          ? `${name} is set, but would be lost. If it is now ${heir}, give that \`renamed_from: ${path.at(-1) ?? ''}\`. ${remedy}`
          : `${name} is set, but no longer declared. ${remedy}`;
        const isMeant = entity.removed?.includes(name) === true || (this.isPreviewed && !heir);
        return { path, doubt: isMeant ? undefined : doubt };
      });
  }
}

/** What comes as this goes, and may be the same thing under a name that is mistyped or not declared. */
function likelyHeir(
  moves: readonly Move[],
  gone: readonly string[],
  old: Entity,
  entity: Entity,
): string | undefined {
  const isSame = (a: readonly string[] | null, b: readonly string[]): boolean => a?.join() === b.join();
  const earlierParent = gone.slice(0, -1);
  const laterParent = earlierParent.reduce<readonly string[]>((later, name, at) => {
    if (at === 0) return [entity.name];
    return moves.find(({ from }) => isSame(from, earlierParent.slice(0, at + 1)))?.to ?? [...later, name];
  }, []);
  const earlier = partsAt(old.fields, earlierParent.slice(1));
  const removed = earlier.get(gone.at(-1) ?? '');
  return [...partsAt(entity.fields, laterParent.slice(1)).values()].find((part) => {
    if (part.name === removed?.name) return true;
    const isRenamed = moves.some(({ to }) => isSame(to, [...laterParent, part.name]));
    if (isRenamed || earlier.has(part.name)) return false;
    const hasOwnSource = 'bind' in part || 'defaultValue' in part;
    return part.renamedFrom !== undefined || (!hasOwnSource && part.shape.type === removed?.shape.type);
  })?.name;
}

function partsAt(
  parts: ReadonlyMap<string, Part>,
  [name, ...rest]: readonly string[],
): ReadonlyMap<string, Part> {
  if (name === undefined) return parts;
  let shape: Shape | undefined = parts.get(name)?.shape;
  while (shape && 'items' in shape) shape = shape.items;
  return shape?.type === 'object' ? partsAt(shape.fields, rest) : new Map();
}
