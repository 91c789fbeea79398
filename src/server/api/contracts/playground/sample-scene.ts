import type {
  Action,
  ConnectorOperation,
  Contract,
  Entity,
  Role,
} from '../../../../core/contract/contract.js';
import { referencesIn } from '../../../../core/contract/references.js';
import type { Identity } from '../../../../core/decision/actor.js';
import type { Decision, Proposal, StoredRecord } from '../../../../core/decision/decision.js';
import { inspectValue } from '../../../../core/contract/field-value.js';
import { MemoryStore } from '../../../../core/testing/memory-store.js';
import { recordKey } from '../../../../core/decision/state/state.js';
import type { Value } from '../../../../core/values/value.js';
import { isJsonObject, type Json, type JsonObject } from '../../../../core/values/json.js';
import { faultsOf } from './sample-faults.js';
import { sampleNow, sampleUser, SampleValues, type Picks } from './sample-values.js';
import { defaultTenant } from '../../../../core/testing/read/actors.js';

const maxLookupRounds = 6;
const maxSampleRecords = 40;

/** One set of picks played out: a proposal, the records and facts that it asked for, and its decision. */
export class SampleScene {
  readonly values: SampleValues;
  readonly claims: JsonObject;
  readonly proposal: Proposal;
  readonly facts: Readonly<Record<string, Json>>;
  readonly records = new Map<string, StoredRecord & { readonly json: JsonObject }>();
  readonly decision: Decision | undefined;
  /** The rules that its records break. */
  readonly faults: readonly string[];

  constructor(
    private readonly contract: Contract,
    role: Role,
    action: Action,
    readonly picks: Picks,
  ) {
    this.values = new SampleValues(picks);
    this.claims = Object.fromEntries(
      [...contract.claims.values()].map(({ name, shape, many }) => {
        const value = this.values.value(`actor.${name}`, shape, 'stored');
        return [name, many ? [value] : value];
      }),
    );
    this.proposal = this.#proposalOf(role, action);
    this.facts = Object.fromEntries(
      (action.kind === 'named' ? action.facts : []).map(({ operation }) => [
        operation.name,
        this.#answerOf(operation),
      ]),
    );
    const identity = this.#identityOf(role);
    this.decision = this.#decide(identity);
    this.faults = faultsOf(contract, identity, [...this.records.values()]);
  }

  #identityOf({ name, kind }: Role): Identity {
    const claims = [...this.contract.claims.values()].map(
      ({ name, path }) => [path, this.claims[name] ?? null] as const,
    );
    return {
      subject: sampleUser,
      userName: sampleUser,
      agent: kind === 'agent' ? 'assistant' : null,
      delegated: kind === 'agent',
      humanClient: false,
      local: true,
      roles: [name],
      tenant: defaultTenant,
      claims: Object.fromEntries(claims),
    };
  }

  #proposalOf(role: Role, action: Action): Proposal {
    const operation = action.kind === 'named' ? undefined : action.operation;
    const { name, fields } = action.kind === 'named' ? action.input : action.entity;
    const granted = role.grants.get(action.name)?.fields;
    const inputs = [...(operation === 'delete' ? [] : fields.values())]
      .filter((field) => !field.bind && (granted?.has(field.name) ?? true))
      .filter((field) => operation !== 'update' || !field.immutableAfterSet)
      .map((field) => (operation === 'update' ? { ...field, optional: true } : field));
    return {
      action: action.name,
      id: operation === 'update' || operation === 'delete' ? this.values.idOf(name) : undefined,
      input: this.values.parts('the input', inputs, 'proposed'),
      unset: [],
      dryRun: false,
    };
  }

  #answerOf({ name, output, sources }: ConnectorOperation): Json {
    return Object.entries(this.values.parts(name, output.fields.values(), 'stored')).reduce<Json>(
      (answer, [member, value]) => withValueAt(answer, sources.get(member) ?? [member], value),
      {},
    );
  }

  /** Each round gives the records that the one before looked for in vain. */
  #decide(identity: Identity): Decision | undefined {
    for (let round = 1; ; round += 1) {
      const store = new MemoryStore(this.contract, Date.parse(sampleNow));
      store.seed([...this.records.values()]);
      store.facts = (operation) => this.facts[operation];
      const decision = store.run({ kind: 'propose', identity, proposal: this.proposal });
      if (round === maxLookupRounds) return decision;
      const count = this.records.size;
      const created =
        (decision?.held ?? decision)?.writes.map(({ entity, id }) => recordKey(entity, id)) ?? [];
      for (const key of store.missed) {
        const entity = [...this.contract.entities.values()].find(({ name }) =>
          key.startsWith(recordKey(name, '')),
        );
        if (entity && !created.includes(key) && this.values.pick(`any ${entity.name}`, [true, false]))
          this.#give(entity, key.slice(recordKey(entity.name, '').length));
      }
      if (this.records.size === count) return decision;
    }
  }

  #give({ name: entity, fields }: Entity, id: string): void {
    const key = recordKey(entity, id);
    if (this.records.has(key) || this.records.size === maxSampleRecords) return;
    const json = this.values.parts(entity, fields.values(), 'stored');
    const data: Record<string, Value> = {};
    this.records.set(key, { entity, id, version: 1, data, json });
    for (const { name, shape } of fields.values()) {
      const value = Object.hasOwn(json, name) ? inspectValue(shape, json[name] ?? null).value : undefined;
      if (value === undefined) continue;
      data[name] = value;
      for (const target of referencesIn(shape, value)) {
        const referred = this.contract.entities.get(target.entity);
        if (referred) this.#give(referred, target.id);
      }
    }
  }
}

function withValueAt(whole: Json | undefined, [head, ...rest]: readonly string[], value: Json): Json {
  if (head === undefined) return value;
  const members = isJsonObject(whole) ? whole : {};
  return { ...members, [head]: withValueAt(members[head], rest, value) };
}
