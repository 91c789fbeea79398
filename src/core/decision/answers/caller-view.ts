/**
 * What an answer may tell its caller. An expression is evaluated afresh in a world that holds only what the caller
 * sent or may read. All else is a value that nothing can read, so whatever depends on it fails, however it is spelt.
 */
import type { Entity, Fact, Field, NamedAction, Part } from '../../contract/contract.js';
import { holdsUntrusted } from '../../contract/shape.js';
import { evaluatorOf } from '../../expression/evaluator.js';
import type { Context, Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { nodesIn } from '../../expression/walk.js';
import type { Origin } from '../../fence/fence.js';
import { isList, isValues, own, unfitValue, type Value, type Values } from '../../values/value.js';
import type { Write } from '../decision.js';
import type { Draft, Step } from '../draft.js';
import { originAmong, originOf, type Sources } from '../origins/origin-flow.js';
import { originIn } from '../origins/origins.js';
import { secretInputs } from '../secret-inputs.js';
import { proposed, sameValue } from '../stages/candidate.js';
import { readValue } from '../../contract/field-value.js';
import { scopeOf } from '../state/scope.js';
import { recordKey } from '../state/state.js';
import type { Reference } from '../../contract/references.js';
import { selfVariable } from '../../expression/referrers.js';
import { ReferrerLists } from '../state/referrers.js';

/** A value as the caller may see it, and where the text in it, or in one member of it, came from. */
export interface Seen {
  readonly value: Value | undefined;
  readonly origin?: (member?: string) => Origin | undefined;
  /** For `selfVariable`: the record that is being written, which its own rules leave out of any list. */
  readonly self?: Reference;
}

export type Names = (name: string) => Seen;

/** `stored`: as before the proposal. `written`: as its writes leave them. `unwritten`: without those that it writes. */
type Records = 'stored' | 'written' | 'unwritten';

export const hidden: Seen = { value: unfitValue };

/** A code or an id that an agent has just sent cannot be a sentence, and would be lost in a fence. */
const plainWord = /^[\w.@:/+-]{0,40}$/;

const views = new WeakMap<Draft, CallerView>();

export function callerViewOf(draft: Draft): CallerView {
  const view = views.get(draft) ?? new CallerView(draft);
  views.set(draft, view);
  return view;
}

export class CallerView {
  /** How many findings have been worded for the caller. */
  findings = 0;
  /** By the list of a `for_each`: whether the caller may see it. */
  readonly loops = new Map<Expression, boolean>();
  #ofAction: Names | undefined;
  #written: ReadonlySet<string> | undefined;

  /** Apart from the draft's, so that what is only shown makes no approval stale. */
  readonly #referrers: ReferrerLists;

  constructor(private readonly draft: Draft) {
    this.#referrers = new ReferrerLists(draft);
  }

  /** `hidden` if it needs something that the caller may not see, or fails. The two must look alike. */
  see({ node }: Pick<Expression, 'node'>, names: Names, records: Records = 'stored'): Seen {
    const sources = this.sources(node, names, records);
    const value = sources && evaluatorOf(node)(sources.context);
    return sources && value !== undefined ? { value, origin: once(() => originOf(node, sources)) } : hidden;
  }

  /** What to evaluate `node` on, unless it is hidden whatever the names hold. */
  sources(node: Node, names: Names, records: Records = 'stored'): Sources | undefined {
    const { draft } = this;
    const when = records === 'stored' ? 'before' : undefined;
    const whole = draft.context((name) => names(name).value, when);
    // Only these members are taken over, so that a new way to read records shows nothing until it is added here.
    const context: Context = {
      variable: (name) => whole.variable(name),
      originOf: (sought) => whole.originOf?.(sought),
      isPinnedOut: (entity, id) => whole.isPinnedOut?.(entity, id) === true,
      unloadedCount: () => draft.unloadedCount,
      mayRead: () => true,
      // All of a list or none of it, since a part would give a wrong count.
      referrers: (list, id) => {
        const isUnsettled =
          records === 'unwritten' && draft.writes.some(({ entity }) => entity === list.entity);
        if (isUnsettled || scopeOf(draft.actor, list.entity, draft.now) === false) return undefined;
        const { self } = names(selfVariable);
        if (names(selfVariable).value !== id && !context.record(list.owner, id)) return undefined;
        const ids = this.#referrers.idsOf(list, id, when, self);
        const readable = ids?.filter((each) => draft.readableRecord(list.entity, each, when));
        return readable?.length === ids?.length ? ids : undefined;
      },
      record: (entity, id) => {
        const record = draft.readableRecord(entity, id, when);
        const fields = draft.contract.entities.get(entity)?.fields;
        if (!record || !fields) return undefined;
        return records === 'unwritten' && this.#isWritten(entity, id)
          ? withHidden({}, [...fields.values()])
          : withoutSecrets(record.data, fields.values());
      },
    };
    // A lookup by the actor's own key finds any record. To take one that is unreadable for absent would be wrong.
    const isBlind = (part: Node): boolean => {
      if (part.kind !== 'lookup' || part.scoped) return false;
      const id = evaluatorOf(part.key)(context);
      if (typeof id !== 'string') return false;
      if (scopeOf(draft.actor, part.entity, draft.now) === false) return true;
      return draft.record(part.entity, id, when) !== null && !context.record(part.entity, id);
    };
    if (nodesIn(node).some(isBlind)) return undefined;
    return { contract: draft.contract, context, origin: (name, member) => names(name).origin?.(member) };
  }

  /** The inputs, facts and `let` values. `data` holds the inputs and facts. */
  ofAction(action: NamedAction, data: Values): Names {
    const secret = secretInputs(this.draft.contract, action);
    const names: Names = (this.#ofAction ??= remembered((name) => {
      const definition = action.lets.get(name);
      if (definition) return this.see(definition, names);
      const [field, value] = [action.input.fields.get(name), own(data, name)];
      const fact = action.facts.find((each) => each.name === name);
      if (fact) return this.#fact(fact, value, names);
      if (!field) return name === 'input' ? wholeOf(action.input, names) : hidden;
      if (secret.includes(name)) return hidden;
      return field.bind ? this.#derived(field, value, field.bind, names) : this.#sent(field, value);
    }));
    return names;
  }

  /** The same, with a loop's item and the records that effects have named. */
  ofStep(action: NamedAction, { effect, locals }: Pick<Step, 'locals'> & Partial<Step>): Names {
    const outer = this.ofAction(action, this.draft.input?.data ?? {});
    const names: Names = remembered((name) => {
      const value = locals.get(name);
      if (effect?.forEach?.as === name) {
        const list = this.see(effect.forEach.list, names);
        const isItem =
          list !== hidden && isList(list.value) && list.value.some((item) => sameValue(item, value));
        return isItem ? { ...list, value } : hidden;
      }
      const maker = action.effects.find(({ named }) => named === name);
      if (!maker) return locals.has(name) ? { value } : outer(name);
      const isKnown = value === undefined || !maker.target || this.see(maker.target, names).value === value;
      return isKnown ? { value } : hidden;
    });
    return names;
  }

  /** The fields of a record that is being written, `old` and `record`. `step` is the effect's that writes it. */
  ofWrite(entity: Entity, { id, data, before }: Pick<Write, 'id' | 'data' | 'before'>, step?: Step): Names {
    const { draft } = this;
    const effect = step && 'set' in step.effect ? step.effect : undefined;
    const outer = step && draft.action?.kind === 'named' ? this.ofStep(draft.action, step) : undefined;
    const isNamed = !outer || !effect?.target || this.see(effect.target, outer).value === id;
    // What an earlier effect has put there may come from anywhere, so only what is stored counts.
    const stored = before && isNamed ? draft.readableRecord(entity.name, id, 'before')?.data : undefined;
    const kept = (field: Field, value: Value | undefined): Seen =>
      stored && !field.sensitive && sameValue(own(stored, field.name), value)
        ? { value, origin: () => originIn(stored, field) }
        : hidden;
    const old: Names = (name) => {
      const field = entity.fields.get(name);
      return field && before ? kept(field, own(before, name)) : hidden;
    };

    const names: Names = remembered((name) => {
      if (name === selfVariable)
        return {
          ...(isNamed && (stored ?? !before) ? { value: id } : hidden),
          self: { entity: entity.name, id },
        };
      if (name === 'old') return before ? wholeOf(entity, old) : { value: undefined };
      const [field, value] = [entity.fields.get(name), own(data, name)];
      if (!field) return name === 'record' ? wholeOf(entity, names, isNamed ? id : unfitValue) : hidden;
      if (field.sensitive) return hidden;
      const unchanged = kept(field, value);
      if (unchanged !== hidden) return unchanged;
      if (field.bind) return before && !stored ? hidden : this.#derived(field, value, field.bind, names);
      const assigned = effect?.set.get(name)?.value;
      if (assigned && outer && value !== undefined) return this.#derived(field, value, assigned, outer);
      const sent = step ? undefined : draft.proposal && proposed(draft.proposal, name);
      const isSent = sent !== undefined && sameValue(readValue(field.shape, sent), value);
      return isSent || !before || (stored && value === undefined) ? this.#sent(field, value) : hidden;
    });
    return names;
  }

  #sent(field: Field, value: Value | undefined): Seen {
    const isAgents = this.draft.actor.kind === 'agent' && !isPlain(value);
    return { value, origin: () => (holdsUntrusted(field) ? 'outside' : isAgents ? 'agent' : undefined) };
  }

  /** A value that the server worked out is shown if the caller could have worked it out too. */
  #derived(field: Field, value: Value | undefined, expression: Expression, names: Names): Seen {
    const seen = this.see(expression, names);
    if (seen === hidden || seen.value === undefined) return hidden;
    if (!sameValue(seen.value, value) && !sameValue(readValue(field.shape, seen.value), value)) return hidden;
    return { value, origin: () => (holdsUntrusted(field) ? 'outside' : seen.origin?.()) };
  }

  /** A fact's `scope` is to it what a read grant is to a record. */
  #fact({ scope, args, operation }: Fact, answer: Value | undefined, names: Names): Seen {
    const isAsked = [...args.values()].every(
      ({ value, ifPresent }) =>
        this.see(value, names) !== hidden ||
        (ifPresent && [...value.variables].every((name) => names(name).value === undefined)),
    );
    if (!scope || !isAsked || !isValues(answer)) return hidden;
    const { fields } = operation.output;
    return {
      value: withoutSecrets(answer, fields.values()),
      origin: (member) => originAmong(fields, answer, member),
    };
  }

  #isWritten(entity: string, id: string): boolean {
    this.#written ??= new Set(this.draft.writes.map((write) => recordKey(write.entity, write.id)));
    return this.#written.has(recordKey(entity, id));
  }
}

/** All the fields as one object. */
function wholeOf({ fields }: Entity, names: Names, id?: Value): Seen {
  const members = [...fields.keys()].flatMap((name) => {
    const { value } = names(name);
    return value === undefined ? [] : [[name, value] as const];
  });
  const origin = (member?: string): Origin | undefined => {
    const origins = (member === undefined ? [...fields.keys()] : [member]).map((name) =>
      names(name).origin?.(),
    );
    return origins.includes('outside') ? 'outside' : origins.find(Boolean);
  };
  return { value: { ...Object.fromEntries(members), ...(id !== undefined && { id }) }, origin };
}

function withoutSecrets(data: Values, parts: Iterable<Pick<Field, 'name' | 'sensitive'>>): Values {
  return withHidden(
    data,
    [...parts].filter(({ sensitive }) => sensitive),
  );
}

function withHidden(data: Values, parts: readonly Pick<Part, 'name'>[]): Values {
  return parts.length === 0
    ? data
    : { ...data, ...Object.fromEntries(parts.map(({ name }) => [name, unfitValue])) };
}

function isPlain(value: Value | undefined): boolean {
  if (isList(value)) return value.every(isPlain);
  if (isValues(value)) return Object.entries(value).every(([key, item]) => isPlain(key) && isPlain(item));
  return typeof value !== 'string' || plainWord.test(value);
}

/** Lets and bound fields can share operands many times over. */
function remembered(names: Names): Names {
  const known = new Map<string, Seen>();
  return (name) => {
    const seen = known.get(name) ?? names(name);
    known.set(name, seen);
    return seen;
  };
}

function once<Result>(work: () => Result): () => Result {
  let done: { readonly result: Result } | undefined;
  return () => (done ??= { result: work() }).result;
}
