import type { ActionEffect, Entity, Field, NamedAction } from '../../contract/contract.js';
import type { Context, Expression } from '../../expression/expression.js';
import { own, type Value, type Values } from '../../values/value.js';
import type { Json } from '../../values/json.js';
import { canonicalJson } from '../../values/canonical.js';
import type { Proposal, StoredRecord, Write } from '../decision.js';
import type { Draft } from '../draft.js';
import { Findings } from '../findings.js';
import { inspectValue } from '../../contract/field-value.js';
import type { Sources } from '../origins/origin-flow.js';
import { withoutOrigins } from '../origins/origins.js';
import { mayRead } from '../state/scope.js';
import { selfVariable } from '../../expression/referrers.js';

/** The record that a create or an update would leave, while the stages work on it. */
export class Candidate {
  readonly data: Record<string, Value>;
  /** Fields that are missing, ill-typed or unresolved. Each has a denial, or depends on one that has. */
  readonly unusable = new Set<string>();
  readonly findings: Findings;
  /** The actor may not read the stored record. */
  readonly isUnreadable: boolean;

  constructor(
    readonly draft: Draft,
    readonly entity: Entity,
    readonly id: string,
    readonly old: StoredRecord | undefined,
    /** Present if an effect makes the write, and not the caller. */
    readonly cause?: {
      readonly action: NamedAction;
      readonly effect: ActionEffect;
      readonly sources: Sources;
    },
  ) {
    this.data = { ...old?.data };
    this.findings = new Findings(
      entity,
      cause && `In the ${entity.name} that this would ${cause.effect.operation}: `,
    );
    this.isUnreadable = old !== undefined && !cause && !mayRead(draft.actor, old, draft.now);
  }

  /** The actor may not read this field, so sending its value must not confirm a guess. */
  isBlindTo({ sensitive }: Field): boolean {
    return this.isUnreadable || (sensitive === true && this.draft.actor.kind === 'agent');
  }

  get(name: string): Value | undefined {
    return own(this.data, name);
  }

  previous(name: string): Value | undefined {
    return this.old && own(this.old.data, name);
  }

  changed(name: string): boolean {
    return this.unusable.has(name) || !sameValue(this.get(name), this.previous(name));
  }

  /** Sets a field, and reports each way in which the value does not fit. */
  assign({ name, shape }: Field, json: Json): void {
    const { value, misfits } = inspectValue(shape, json);
    for (const { rule, advice, path, part } of misfits) {
      const [maskWhole, message] = [rule === 'unknown_field', `${name}${path} ${advice}.`];
      this.findings.deny('shape', { rule, field: name, value: part, maskWhole, message });
    }
    if (value === undefined) this.discard(name);
    else this.data[name] = value;
  }

  clear(name: string): void {
    if (Object.hasOwn(this.data, name)) Reflect.deleteProperty(this.data, name);
  }

  discard(name: string): void {
    this.clear(name);
    this.unusable.add(name);
  }

  /** The fields that a rule of this entity names. */
  operandsOf(expression: Expression): string[] {
    return [...expression.variables].filter((name) => this.entity.fields.has(name));
  }

  changedOperandOf(expression: Expression): boolean {
    return this.operandsOf(expression).some((operand) => this.changed(operand));
  }

  lacksOperandOf({ variables }: Expression): boolean {
    return this.unusable.size > 0 && [...variables].some((name) => this.unusable.has(name));
  }

  context(value?: Value): Context {
    return this.draft.context(
      (name) => {
        if (name === 'value') return value;
        if (name === 'old') return this.old && withId(this.old);
        return name === selfVariable ? this.id : this.get(name);
      },
      undefined,
      { entity: this.entity.name, id: this.id },
    );
  }

  toWrite(): Write {
    const { id, data, old } = this;
    const entity = this.entity.name;
    return old
      ? { operation: 'update', entity, id, version: old.version + 1, data, before: old.data }
      : { operation: 'create', entity, id, version: 1, data };
  }
}

/** For values in their stored form. */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  return a === b || (typeof a === 'object' && typeof b === 'object' && canonicalJson(a) === canonicalJson(b));
}

/** A record as expressions see it. */
export function withId({ id, data }: { readonly id: string; readonly data: Values }): Values {
  return { ...withoutOrigins(data), id };
}

/** Models send `null` for what they leave out. */
export function proposed({ input }: Pick<Proposal, 'input'>, name: string): Json | undefined {
  return own(input, name) ?? undefined;
}
