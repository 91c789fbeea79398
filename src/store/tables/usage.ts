/** What each granted action does with which entities, which is what it needs of their tables. */
import { operandsOfBind } from '../../core/contract/bind-operands.js';
import type { Action, Contract, Entity, Field, Grant, Operation } from '../../core/contract/contract.js';
import { referredEntities } from '../../core/contract/references.js';
import type { Expression } from '../../core/expression/expression.js';
import type { Node } from '../../core/expression/node.js';
import { childrenOf, nodesIn } from '../../core/expression/walk.js';
import { referrersRead } from '../../core/expression/referrers.js';

export interface Usage {
  readonly action: string;
  readonly isByAgents: boolean;
  readonly writes: readonly EntityWrite[];
  /** Every entity whose records it loads. */
  readonly reads: ReadonlySet<string>;
  /** As `<entity>.<field>`: what its rules read of other records, and the anchors that it draws on. */
  readonly readFields: ReadonlySet<string>;
  /** The entities of which a record that goes unseen could let it pass: deny-lists, sums and referrers. */
  readonly counted: ReadonlySet<string>;
  /** As `<entity>.<field>`: the references by which its rules list referrers. */
  readonly listedBy: ReadonlySet<string>;
}

export interface EntityWrite {
  readonly entity: Entity;
  readonly operation: Operation;
  /** The fields that it may set or change. */
  readonly fields: readonly Field[];
}

export function usagesOf(contract: Contract): Usage[] {
  return [...contract.actions.values()].flatMap((action) => {
    const roles = [...contract.roles.values()].filter(({ grants }) => grants.has(action.name));
    const [agents, others] = [true, false].map((isAgent) =>
      roles
        .filter(({ kind }) => (kind === 'agent') === isAgent)
        .flatMap(({ grants }) => grants.get(action.name) ?? []),
    );
    return [
      ...(agents?.length ? [usageOf(contract, action, agents, true)] : []),
      ...(others?.length ? [usageOf(contract, action, others, false)] : []),
    ];
  });
}

const listedByContract = new WeakMap<Contract, readonly string[]>();

export function isListedAsReferrer(contract: Contract, entity: string): boolean {
  const listed =
    listedByContract.get(contract) ?? usagesOf(contract).flatMap(({ listedBy }) => [...listedBy]);
  listedByContract.set(contract, listed);
  return listed.some((reference) => reference.startsWith(`${entity}.`));
}

function usageOf(contract: Contract, action: Action, grants: readonly Grant[], isByAgents: boolean): Usage {
  const writes = writesOf(contract, action, grants);
  const saved = [
    ...(action.kind === 'named' ? [action.input] : []),
    ...writes.filter(({ operation }) => operation !== 'delete').map(({ entity }) => entity),
  ];
  const deleted = writes.filter(({ operation }) => operation === 'delete').map(({ entity }) => entity);
  const { conditions, values } = rulesOf(contract, action, [...saved, ...deleted]);
  const nodes = [...conditions, ...values, ...grants.flatMap(({ when }) => when ?? [])].flatMap(({ node }) =>
    nodesIn(node),
  );

  const draws = saved.flatMap((entity) => [...entity.draws, ...entity.drawnBy]).filter(({ fact }) => !fact);
  const summed = draws.flatMap(({ anchorEntity, anchorField }) =>
    (contract.entities.get(anchorEntity)?.drawnBy ?? []).filter((draw) => draw.anchorField === anchorField),
  );
  const lists = nodes.flatMap((node) => referrersRead(node) ?? []);
  const counted = new Set([
    ...lists.map(({ entity }) => entity),
    ...conditions.flatMap(({ node }) => soughtIn(node, true)),
    ...values.flatMap(({ node }) => soughtIn(node, false)),
    ...summed.map(({ entity }) => entity),
    ...deleted.flatMap(({ referredBy }) => referredBy.map(({ entity }) => entity)),
  ]);
  const selected = nodes.flatMap((node) =>
    node.kind === 'select' && node.target.type.kind === 'record'
      ? [[node.target.type.entity, node.member] as const]
      : [],
  );
  const readFields = [
    ...selected,
    ...lists.map(({ entity, field }) => [entity, field] as const),
    ...draws.map(({ anchorEntity, anchorField }) => [anchorEntity, anchorField] as const),
  ];
  const reads = new Set([
    ...counted,
    ...writes.map(({ entity }) => entity.name),
    ...readFields.map(([entity]) => entity),
    ...nodes.flatMap((node) => (node.kind === 'lookup' ? [node.entity] : [])),
    ...saved.flatMap(({ fields }) => [...fields.values()].flatMap(({ shape }) => referredEntities(shape))),
  ]);
  return {
    action: action.name,
    isByAgents,
    writes,
    reads,
    counted,
    listedBy: new Set(lists.map(({ entity, field }) => `${entity}.${field}`)),
    readFields: new Set(readFields.map((pair) => pair.join('.'))),
  };
}

function writesOf({ entities }: Contract, action: Action, grants: readonly Grant[]): EntityWrite[] {
  const write = (entity: Entity, operation: Operation, isSet: (name: string) => boolean): EntityWrite => {
    const isSettled = ({ name, optional, immutableAfterSet }: Field): boolean =>
      !optional && (immutableAfterSet || entity.draws.some(({ reference }) => reference === name));
    const isWritten = (field: Field): boolean => {
      if (operation === 'create') return field.bind !== undefined || isSet(field.name);
      if (operation === 'delete' || isSettled(field)) return false;
      return field.bind ? operandsOfBind(entity, field.name).length > 0 : isSet(field.name);
    };
    return { entity, operation, fields: [...entity.fields.values()].filter(isWritten) };
  };
  if (action.kind === 'record')
    return [
      write(action.entity, action.operation, (name) =>
        grants.some(({ fields }) => fields?.has(name) ?? true),
      ),
    ];
  return action.effects.flatMap(({ entity: name, operation, set, unset }) => {
    const entity = entities.get(name);
    return entity ? [write(entity, operation, (field) => set.has(field) || unset.includes(field))] : [];
  });
}

/** `conditions` must be true for the action to pass. */
function rulesOf(
  { limits }: Contract,
  action: Action,
  subjects: readonly Entity[],
): Record<'conditions' | 'values', Expression[]> {
  const fields = subjects.flatMap((subject) => [...subject.fields.values()]);
  const named = action.kind === 'named' ? [action] : [];
  const conditions = [
    ...[...subjects, ...named].flatMap(({ checks }) => checks.map(({ assert }) => assert)),
    ...fields.flatMap(({ assert, transitions }) => [
      assert,
      ...(transitions?.moves.map(({ when }) => when) ?? []),
    ]),
  ];
  const values = [
    ...fields.map(({ bind }) => bind),
    ...limits
      .flatMap(({ sources }) => sources)
      .flatMap(({ subject, per }) => (subjects.some(({ name }) => name === subject) ? per : [])),
    ...named.flatMap(({ lets, facts, effects, calls }) => [
      ...lets.values(),
      ...facts.map(({ scope }) => scope),
      ...effects.flatMap(({ target, set }) => [target, ...[...set.values()].map(({ value }) => value)]),
      ...[...facts, ...calls].flatMap(({ args }) => [...args.values()].map(({ value }) => value)),
      ...[...effects, ...calls].flatMap(({ when, forEach }) => [when, forEach?.list]),
    ]),
  ];
  return {
    conditions: conditions.filter((rule) => rule !== undefined),
    values: values.filter((rule) => rule !== undefined),
  };
}

/** The entities that it tests for a record, unless finding one can only help a condition to hold. */
function soughtIn(node: Node, shouldHold: boolean): string[] {
  const passesOn =
    (node.kind === 'call' && ['&&', '||'].includes(node.name)) ||
    (node.kind === 'comprehension' && ['all', 'exists'].includes(node.macro));
  const inner = childrenOf(node).flatMap((child) => soughtIn(child, shouldHold && passesOn));
  return node.kind === 'has' && node.operand.kind === 'lookup' && !shouldHold
    ? [node.operand.entity, ...inner]
    : inner;
}
