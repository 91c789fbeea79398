/**
 * Which stored records each value of a held proposal was worked out from, so that an approver is shown no value of a
 * record that they may not read. It is found by evaluating each expression again and noting the records that it reads.
 */
import type { Assignment, Repetition } from '../../contract/connector.js';
import type { Contract, Entity, NamedAction } from '../../contract/contract.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { own, type Value, type Values } from '../../values/value.js';
import { childrenOf } from '../../expression/walk.js';
import type { Actor } from '../actor.js';
import { withId } from '../stages/candidate.js';
import type { Proposal, Write } from '../decision.js';
import type { Draft, Step } from '../draft.js';
import type { Lineage, Source, SourcesByName } from './held.js';
import { changedFields } from './outcome.js';
import { operandsOfChange } from './running-balances.js';
import { mayRead } from '../state/scope.js';
import { recordKey } from '../state/state.js';
import { clearedMember } from '../../contract/connector.js';
import type { Reference } from '../../contract/references.js';
import { ReferrerLists } from '../state/referrers.js';

/** The place of the source that holds no record: what the proposer gave, a constant, the actor or the time. */
const noRecord = 0;

interface Traced {
  readonly value: Value | undefined;
  readonly source: number;
}

type Variables = (name: string) => Traced;

export function lineageOf(draft: Draft, proposal: Proposal): Lineage {
  const tracer = new Tracer(draft);
  const action = draft.contract.actions.get(proposal.action);
  const values = action?.kind === 'named' ? traceAction(tracer, action) : traceRecordAction(tracer, proposal);
  return { ...values, sources: tracer.sources, scopeFields: Object.fromEntries(tracer.scopeFields) };
}

/** For each source, whether this person may read every record in it. */
export function readableSources(contract: Contract, lineage: Lineage, reader: Actor, now: string): boolean[] {
  // A later contract may scope reads by a field that was not kept.
  const judgeable = Object.entries(lineage.scopeFields)
    .filter(([entity, kept]) => scopeFieldsOf(contract, entity).every((name) => kept.includes(name)))
    .map(([entity]) => entity);
  const readable: boolean[] = [];
  for (const source of lineage.sources) {
    readable.push(
      'entity' in source
        ? judgeable.includes(source.entity) && mayRead(reader, { ...source, version: 0 }, now)
        : source.every((part) => readable[part]),
    );
  }
  return readable;
}

type ValueSources = Pick<Lineage, 'input' | 'writes' | 'calls'>;

function traceRecordAction(tracer: Tracer, { input }: Proposal): ValueSources {
  const given = Object.keys(input).filter((name) => input[name] !== null);
  const writes = tracer.draft.writes.map((write) => {
    const { fields } = tracer.entityOf(write);
    const chosen = given.filter((name) => !fields.get(name)?.bind).map((name) => [name, noRecord] as const);
    return tracer.write(write, { id: noRecord, fields: Object.fromEntries(chosen), changes: {} });
  });
  return { input: {}, writes, calls: [] };
}

function traceAction(tracer: Tracer, action: NamedAction): ValueSources {
  const { steps, writes, calls } = tracer.draft;
  const before = variablesOfAction(tracer, action);
  const input = Object.fromEntries(
    [...action.input.fields.keys()].map((name) => [name, before(name).source]),
  );
  const lists = new Map<Repetition, number>();
  const createdIds = new Map<string, number>();

  const variablesOf = ({ effect, locals }: Step): Variables => {
    const { forEach } = effect;
    const variables: Variables = (name) => {
      if (!locals.has(name)) return before(name);
      const source = name === forEach?.as ? lists.get(effect) : createdIds.get(name);
      return { value: locals.get(name), source: source ?? noRecord };
    };
    if (forEach && !lists.has(effect)) lists.set(effect, tracer.trace([forEach.list.node], variables).source);
    return variables;
  };
  const assigned = (assignments: ReadonlyMap<string, Assignment>, variables: Variables): SourcesByName =>
    Object.fromEntries(
      [...assignments]
        .map(([name, { value }]) => [name, tracer.trace([value.node], variables)] as const)
        .flatMap(([name, { value, source }]) => (value === undefined ? [] : [[name, source] as const])),
    );

  const ofWrites = writes.flatMap((write, place) => {
    const step = steps[place];
    if (!step || !('set' in step.effect)) return [];
    const { effect } = step;
    const variables = variablesOf(step);
    const id = tracer.trace(effect.target ? [effect.target.node] : [], variables).source;
    const changes = [...effect.set.keys()].flatMap((name) => {
      const operands = operandsOfChange(tracer.entityOf(write), name, { action, effect });
      return operands ? [[name, tracer.trace(operands, variables).source] as const] : [];
    });
    const cleared = effect.unset.map((name) => [name, noRecord] as const);
    const fields = { ...Object.fromEntries(cleared), ...assigned(effect.set, variables) };
    if (effect.named) createdIds.set(effect.named, id);
    return tracer.write(write, { id, fields, changes: Object.fromEntries(changes) });
  });
  const ofCalls = calls.map(({ args }, place) => {
    const step = steps[writes.length + place];
    if (!step || !('args' in step.effect)) return {};
    const sources = assigned(step.effect.args, variablesOf(step));
    return own(args, clearedMember) ? { ...sources, [clearedMember]: noRecord } : sources;
  });
  return { input, writes: ofWrites, calls: ofCalls };
}

/** The inputs, facts and `let` values. A fact counts as worked out from its arguments. */
function variablesOfAction(tracer: Tracer, { input, facts, lets }: NamedAction): Variables {
  const known = new Map<string, Traced>();
  const variables: Variables = (name) => {
    let traced = known.get(name);
    if (traced) return traced;
    const definition = lets.get(name) ?? input.fields.get(name)?.bind;
    const args = [...(facts.find((fact) => fact.name === name)?.args.values() ?? [])];
    traced = tracer.trace(
      definition ? [definition.node] : args.map(({ value }) => value.node),
      variables,
      'before',
    );
    if (!lets.has(name)) traced = { value: own(tracer.draft.input?.data ?? {}, name), source: traced.source };
    known.set(name, traced);
    return traced;
  };
  return variables;
}

class Tracer {
  readonly sources: Source[] = [[]];
  readonly scopeFields = new Map<string, readonly string[]>();
  readonly #stored = new Map<string, number>();
  /** The records as the writes traced so far leave them. */
  readonly #written = new Map<string, { readonly data: Values | undefined; readonly source: number }>();
  readonly #evaluators = new Map<Node, ReturnType<typeof evaluatorOf>>();

  readonly #writes: Write[] = [];
  readonly #referrers: ReferrerLists;

  constructor(readonly draft: Draft) {
    const { contract, state } = draft;
    this.#referrers = new ReferrerLists({
      contract,
      state,
      writes: this.#writes,
      load: (table, key) => draft.load(table, key),
    });
  }

  entityOf({ entity }: Write): Entity {
    const found = this.draft.contract.entities.get(entity);
    if (!found) throw new Error(`A draft writes the unknown entity ${entity}.`);
    return found;
  }

  /** The value of the last node, and one source for all of them. */
  trace(nodes: readonly Node[], variables: Variables, when?: 'before', self?: Reference): Traced {
    const read = new Set<number>();
    const base = this.draft.context((name) => {
      const { value, source } = variables(name);
      read.add(source);
      return value;
    }, 'before');
    const context: Context = {
      ...base,
      record: (entity, id) => {
        const { data, source } = this.#record(entity, id, when);
        read.add(source);
        return data;
      },
      // A count tells of each record that it counts.
      referrers: (list, id) => {
        const ids = this.#referrers.idsOf(list, id, when, self);
        for (const each of ids ?? []) context.record(list.entity, each);
        return ids;
      },
      mayRead: (entity, id) => {
        const data = context.record(entity, id);
        return (
          data !== undefined && mayRead(this.draft.actor, { entity, id, version: 0, data }, this.draft.now)
        );
      },
    };
    const values = nodes.map((node) => {
      const evaluate = this.#evaluators.get(node) ?? evaluatorOf(node);
      this.#evaluators.set(node, evaluate);
      return evaluate(context);
    });
    return { value: values.at(-1), source: this.#join(read) };
  }

  /** Adds the sources of the write's bound fields, and lets later expressions see the write. */
  write(write: Write, given: Lineage['writes'][number]): Lineage['writes'][number] {
    const { operation, entity, id, before, data } = write;
    const [fields, changes] = [{ ...given.fields }, { ...given.changes }];
    const stored = before ? this.#record(entity, id).source : noRecord;
    const variables: Variables = (name) =>
      name === 'old'
        ? { value: before && withId({ id, data: before }), source: stored }
        : { value: own(data, name), source: own(fields, name) ?? stored };
    const changed = changedFields(write);
    for (const { name, bind } of this.entityOf(write).boundFields) {
      if (!bind || !changed.includes(name)) continue;
      fields[name] = this.trace([bind.node], variables, undefined, write).source;
      const operands = operandsOfChange(this.entityOf(write), name);
      if (operands) changes[name] = this.trace(operands, variables, undefined, write).source;
    }
    const source = this.#join(new Set([stored, ...Object.values(fields)]));
    this.#written.set(recordKey(entity, id), { data: operation === 'delete' ? undefined : data, source });
    this.#writes.push(write);
    return { id: given.id, fields, changes };
  }

  #record(entity: string, id: string, when?: 'before'): { data: Values | undefined; source: number } {
    const key = recordKey(entity, id);
    const written = when ? undefined : this.#written.get(key);
    if (written) return written;
    const data = this.draft.record(entity, id, 'before')?.data;
    if (!data) return { data, source: noRecord };
    let source = this.#stored.get(key);
    if (source === undefined) {
      const names = this.scopeFields.get(entity) ?? scopeFieldsOf(this.draft.contract, entity);
      this.scopeFields.set(entity, names);
      const kept = Object.entries(data).filter(([name]) => names.includes(name));
      source = this.sources.push({ entity, id, data: Object.fromEntries(kept) }) - 1;
      this.#stored.set(key, source);
    }
    return { data, source };
  }

  #join(parts: Set<number>): number {
    parts.delete(noRecord);
    const [only = noRecord] = parts;
    return parts.size <= 1 ? only : this.sources.push([...parts]) - 1;
  }
}

/** The fields that decide who may read a record. */
export function scopeFieldsOf({ roles }: Contract, entity: string): string[] {
  const named = (node: Node): string[] =>
    node.kind === 'select' && node.target.kind === 'variable' && node.target.name === 'record'
      ? [node.member]
      : childrenOf(node).flatMap(named);
  const conditions = [...roles.values()].flatMap(({ grants }) => grants.get(`${entity}.read`)?.when ?? []);
  return [...new Set(conditions.flatMap(({ node }) => named(node)))];
}
