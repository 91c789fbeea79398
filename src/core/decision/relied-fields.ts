/**
 * Which fields an action's rules rely on. In an application's table, a stored value may not fit its field, and the
 * database may store another value than was decided. Either matters only for these fields.
 *
 * It goes by names: `invoice.total` counts for the `total` of every entity. So it may say too much, never too little.
 */
import type { Action, Contract, Entity, Field, NamedAction } from '../contract/contract.js';
import type { Expression } from '../expression/expression.js';
import { nodesIn } from '../expression/walk.js';
import { canonicalJson } from '../values/canonical.js';
import { isUnfit, own, type Value } from '../values/value.js';
import type { Write } from './proposal.js';
import { referrersRead } from '../expression/referrers.js';

const knownFields = new WeakMap<Action, ReliedFields>();

export function reliedFields(contract: Contract, action: Action): ReliedFields {
  let known = knownFields.get(action);
  if (!known) knownFields.set(action, (known = new ReliedFields(contract, action)));
  return known;
}

export class ReliedFields {
  /** The members that any of the action's expressions reads. */
  readonly #members: ReadonlySet<string>;
  /** As `<entity>.<field>`: what the rules of the written entities name, and their anchors. */
  readonly #ruled = new Set<string>();
  /** As `<entity>.<field>`: what an effect sets from a value that a rule has judged or worked out. */
  readonly #assigned = new Set<string>();
  /** As `<entity>.<field>`: the fields of the written entities that something draws on. */
  readonly #drawnOn = new Set<string>();

  constructor(
    private readonly contract: Contract,
    action: Action,
  ) {
    const subjects =
      action.kind === 'record'
        ? [action.entity]
        : [action.input, ...action.effects.flatMap(({ entity }) => contract.entities.get(entity) ?? [])];
    const steps = action.kind === 'named' ? [...action.effects, ...action.calls] : [];
    const judging = [
      ...conditionsOf(contract, action.name),
      ...(action.kind === 'named' ? rulesOfAction(action) : []),
    ];
    const assignments = steps.flatMap((step) => [...('set' in step ? step.set : step.args).values()]);
    this.#members = membersOf([
      ...judging,
      ...subjects.flatMap((entity) => rulesOfEntity(contract, entity)),
      ...assignments.map(({ value }) => value),
    ]);
    for (const entity of subjects) this.#addRuled(entity);
    if (action.kind === 'named') this.#addAssigned(action, judging);
  }

  /** Whether the action depends on the stored value of this field, if only to tell who may read the record. */
  reads(entity: string, field: string): boolean {
    return (
      this.#isJudged(entity, field) || membersOf(conditionsOf(this.contract, `${entity}.read`)).has(field)
    );
  }

  /** A field that the rules saw with another value than was stored. An approver has relied on all that was shown. */
  altered(decided: Write, stored: Write['data'], isApproved: boolean): string | undefined {
    const fields = this.contract.entities.get(decided.entity)?.fields.values() ?? [];
    return [...fields].find((field) => {
      const { name, shape, transitions } = field;
      const [value, actual] = [own(decided.data, name), own(stored, name)];
      const text = canonicalJson(value ?? null);
      if (text === canonicalJson(actual ?? null) || isRoundedClock(field, value, actual)) return false;
      if (this.#isJudged(decided.entity, name) || this.#drawnOn.has(`${decided.entity}.${name}`)) return true;
      if (!decided.before && value === undefined)
        return transitions !== undefined && transitions.initial?.includes(actual as string) === false;
      if (text === canonicalJson(own(decided.before ?? {}, name) ?? null))
        return this.isCompared(decided.entity, name);
      return (
        isApproved ||
        shape.type === 'reference' ||
        isBounded(field) ||
        isUnfit(actual) ||
        this.isCompared(decided.entity, name) ||
        this.#assigned.has(`${decided.entity}.${name}`) ||
        this.reads(decided.entity, name)
      );
    })?.name;
  }

  /** Whether all that the action asks of this field is that it covers what was drawn on it. */
  isOnlyAnchor(entity: string, name: string): boolean {
    const field = this.contract.entities.get(entity)?.fields.get(name);
    if (!field || isBounded(field) || field.immutableAfterSet) return false;
    return this.#drawnOn.has(`${entity}.${name}`) && !this.reads(entity, name);
  }

  #isJudged(entity: string, field: string): boolean {
    return this.#members.has(field) || this.#ruled.has(`${entity}.${field}`);
  }

  /** A rule holds its new value against its old one, so a write that sets it relies on both. */
  isCompared(entity: string, name: string): boolean {
    const field = this.contract.entities.get(entity)?.fields.get(name);
    return (
      this.#drawnOn.has(`${entity}.${name}`) ||
      (this.#ruled.has(entity) &&
        (field?.immutableAfterSet === true ||
          field?.transitions !== undefined ||
          field?.waivers?.some(({ direction }) => direction) === true))
    );
  }

  #addRuled(entity: Entity): void {
    const names = [
      ...rulesOfEntity(this.contract, entity).flatMap(({ variables }) => [...variables]),
      ...[...entity.fields.values()].filter(({ bind, assert }) => bind ?? assert).map(({ name }) => name),
      ...entity.draws.flatMap(({ field, reference }) => [field, reference]),
      ...limitSourcesOf(this.contract, entity).map(({ member }) => member),
    ];
    this.#ruled.add(entity.name);
    for (const { anchorField } of entity.drawnBy) this.#drawnOn.add(`${entity.name}.${anchorField}`);
    for (const name of names) this.#ruled.add(`${entity.name}.${name}`);
    for (const { anchorEntity, anchorField } of entity.draws)
      this.#ruled.add(`${anchorEntity}.${anchorField}`);
  }

  #addAssigned({ input, effects }: NamedAction, judging: readonly Expression[]): void {
    const isFreeInput = (name: string): boolean => {
      const field = input.fields.get(name);
      const isNamed =
        this.#isJudged(input.name, name) || judging.some(({ variables }) => variables.has(name));
      return field !== undefined && !isBounded(field) && !isNamed;
    };
    for (const { entity, set } of effects) {
      for (const [name, { value }] of set) {
        const isFree =
          value.node.kind === 'variable' && (value.node.name === 'now' || isFreeInput(value.node.name));
        if (!isFree) this.#assigned.add(`${entity}.${name}`);
      }
    }
  }
}

/** A time that is bound to the clock, in a column with fewer digits. The proposal could as well have come at that time. */
function isRoundedClock(
  { bind, shape }: Field,
  decided: Value | undefined,
  stored: Value | undefined,
): boolean {
  if (shape.type !== 'datetime' || typeof decided !== 'string' || typeof stored !== 'string') return false;
  if (!bind?.variables.has('now') || [...bind.variables].some((name) => name !== 'now' && name !== 'old'))
    return false;
  return [10, 100, 1000].some((ms) => Math.round(Date.parse(decided) / ms) * ms === Date.parse(stored));
}

function isBounded({ shape }: Field): boolean {
  return ('min' in shape && shape.min !== undefined) || ('max' in shape && shape.max !== undefined);
}

function conditionsOf({ roles }: Contract, grant: string): Expression[] {
  return [...roles.values()].flatMap(({ grants }) => grants.get(grant)?.when ?? []);
}

function limitSourcesOf({ limits }: Contract, { name }: Entity): Contract['limits'][number]['sources'] {
  return limits.flatMap(({ sources }) => sources.filter(({ subject }) => subject === name));
}

function rulesOfEntity(contract: Contract, entity: Entity): Expression[] {
  const ofFields = [...entity.fields.values()].flatMap(({ bind, assert, transitions }) => [
    bind,
    assert,
    ...(transitions?.moves.map(({ when }) => when) ?? []),
  ]);
  return [
    ...ofFields.filter((rule) => rule !== undefined),
    ...entity.checks.map(({ assert }) => assert),
    ...limitSourcesOf(contract, entity).flatMap(({ per }) => per),
  ];
}

function rulesOfAction({ lets, checks, facts, effects, calls }: NamedAction): Expression[] {
  return [
    ...lets.values(),
    ...checks.map(({ assert }) => assert),
    ...facts.flatMap(({ args }) => [...args.values()].map(({ value }) => value)),
    ...effects.map(({ target }) => target),
    ...[...effects, ...calls].flatMap(({ when, forEach }) => [when, forEach?.list]),
  ].filter((rule) => rule !== undefined);
}

function membersOf(expressions: readonly Expression[]): Set<string> {
  const nodes = expressions.flatMap(({ node }) => nodesIn(node));
  return new Set(
    nodes.flatMap((node) => (node.kind === 'select' ? [referrersRead(node)?.field ?? node.member] : [])),
  );
}
