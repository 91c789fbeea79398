import type { Contract, Entity } from '../contract/contract.js';
import { own } from '../expression/value.js';
import type { JsonObject } from '../json/json.js';
import { holds, type Actor } from './actor.js';
import { applyBindings } from './binding.js';
import { Candidate, proposed, sameValue } from './candidate.js';
import { conclude } from './conclude.js';
import { decide, type Undecided } from './decide.js';
import type { Decision, FindingWithValue, Proposal, RowNote, StoredRecord } from './decision.js';
import { Draft, type Occasion } from './draft.js';
import { readValue } from './field-value.js';
import type { Moot } from './review.js';
import { takeInput } from './shape.js';
import { recordKey, State, Tables, type Loaded, type Table } from './state.js';

export interface Row {
  readonly id: string;
  readonly input: JsonObject;
  readonly unset: readonly string[];
}

export interface RowImport {
  readonly entity: string;
  readonly row: Row;
  readonly dryRun: boolean;
  /** For a dry run: rows to take as written already, in order. */
  readonly after: readonly Row[];
}

/** An agent never imports: it would choose ids, and pass unlogged. */
export function mayImport(actor: Actor, entity: string): boolean {
  return actor.kind !== 'agent' && (holds(actor, `${entity}.create`) || holds(actor, `${entity}.update`));
}

/** Creates or updates, by whether the id exists. A row that is neither written nor refused is moot. */
export function importRow(
  contract: Contract,
  actor: Actor,
  { entity: name, row, dryRun, after }: RowImport,
  stored: State,
  occasion: Occasion,
): Decision | Undecided | Moot {
  const entity = contract.entities.get(name);
  const draftOn = (state: State): Draft => new Draft(contract, actor, state, occasion, dryRun);
  if (!entity || !mayImport(actor, name)) {
    const draft = draftOn(stored);
    const message = `This ${actor.kind} token may not import these records.`;
    draft.deny('authz', { rule: 'grant', field: null, message });
    return conclude(draft, null);
  }
  const rehearsal = dryRun ? new Rehearsal(stored, entity) : undefined;
  const needs = after.flatMap((earlier) => rehearsal?.assume(draftOn(rehearsal), earlier) ?? []);
  if (needs.length > 0) return { needs };

  const state = rehearsal ?? stored;
  const draft = draftOn(state);
  const exists = draft.record(name, row.id) !== null;
  const readable = draft.readableRecord(name, row.id);
  // To a token that may not read the record, "unchanged" would confirm a guess.
  if (readable && leavesAsItIs(entity, row, readable)) {
    return { moot: row.id, row: { change: 'unchanged', consulted: [] } };
  }
  const action = `${name}.${exists ? 'update' : 'create'}`;
  const decided = decide(contract, actor, { ...row, action, dryRun }, state, occasion);
  if ('needs' in decided) return { needs: [...draft.needs, ...decided.needs] };
  if (draft.needs.length > 0) return { needs: draft.needs };

  const consulted = [...(rehearsal?.consulted ?? [])].filter((id) => id !== row.id);
  const note: RowNote = { change: exists ? 'updated' : 'created', consulted };
  const decision = asWrittenOrRefused(decided);
  return dryRun && decision.outcome === 'allowed' ? { moot: row.id, row: note } : { ...decision, row: note };
}

function leavesAsItIs({ fields }: Entity, row: Row, { data }: StoredRecord): boolean {
  return (
    row.unset.every((name) => fields.has(name) && (own(data, name) ?? proposed(row, name)) === undefined) &&
    Object.entries(row.input).every(([name, json]) => {
      const field = fields.get(name);
      if (!field || json === null) return field !== undefined;
      const value = readValue(field.shape, json);
      return value !== undefined && sameValue(value, own(data, name));
    })
  );
}

/** A record must say what its row says, and nobody is there to approve a file row by row. */
function asWrittenOrRefused(decision: Decision): Decision {
  const findings = decision.findings.map((finding): FindingWithValue => {
    const { effect, field, message } = finding;
    if (effect === 'confirm') {
      return {
        ...finding,
        effect: 'deny',
        message: `It needs approval, so propose it by itself: ${message}`,
      };
    }
    if (effect !== 'override') return finding;
    const differs = `${field ?? 'A field'} is set by a binding, which would override this value. Leave it out.`;
    return { ...finding, effect: 'deny', message: differs };
  });
  if (decision.outcome !== 'pending' && findings.every(({ effect }) => effect !== 'deny')) return decision;
  return { ...decision, outcome: 'denied', findings, writes: [], updates: new Tables(), held: undefined };
}

/** The store as a dry run sees it: with earlier rows in place, noting which of their kind are read. */
class Rehearsal extends State {
  consulted = new Set<string>();
  readonly #prefix: string;

  constructor(
    stored: State,
    private readonly entity: Entity,
  ) {
    super(stored);
    this.#prefix = recordKey(entity.name, '');
  }

  override get<T extends Table>(table: T, key: string): Loaded[T] | undefined {
    if (table === 'records' && key.startsWith(this.#prefix))
      this.consulted.add(key.slice(this.#prefix.length));
    return super.get(table, key);
  }

  /** The row has had a verdict of its own, so only its values matter here. Returns the keys to load first. */
  assume(draft: Draft, row: Row): Undecided['needs'] {
    const { entity } = this;
    const consultedBefore = new Set(this.consulted);
    const candidate = new Candidate(draft, entity, row.id, draft.record(entity.name, row.id) ?? undefined);
    if (candidate.isUnreadable) return [];
    const proposal: Proposal = { ...row, action: '', dryRun: true };
    takeInput(candidate, proposal);
    const given = { ...candidate.data };
    if (entity.boundFields.length > 0) applyBindings(candidate, proposal);
    // What it refers to matters only if a value could not be derived without it.
    if (!entity.boundFields.some(({ name }) => candidate.unusable.has(name)))
      this.consulted = consultedBefore;
    const record = { ...candidate.toWrite(), data: { ...given, ...candidate.data } };
    if (draft.needs.length === 0) this.set('records', recordKey(entity.name, row.id), record);
    return draft.needs;
  }
}
