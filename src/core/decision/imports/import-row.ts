import { isDeepStrictEqual } from 'node:util';
import type { Contract, Entity } from '../../contract/contract.js';
import { holds, type Actor } from '../actor.js';
import { decide } from '../decide.js';
import type { Decision, FindingWithValue, RowNote, StoredRecord, Unchanged } from '../decision.js';
import { keysMissing, missingKeys, type Undecided } from '../missing.js';
import { Draft, type DecisionContext } from '../draft.js';
import { denial } from '../findings.js';
import { readValue } from '../../contract/field-value.js';
import {
  baseOf,
  digestsAfter,
  digestsGiven,
  mergeRow,
  repeatsBase,
  type Baseline,
  type Digests,
  type Row,
} from './import-merge.js';
import { mayRead } from '../state/scope.js';
import { recordKey, State, Tables } from '../state/state.js';
import { isRecordId } from '../state/term.js';
import { own } from '../../values/value.js';
import { conclude, refuse } from '../verdict.js';

export interface RowImport {
  readonly entity: string;
  readonly row: Row;
  /** The row wins over whatever has changed since the last import. */
  readonly overwrite: boolean;
  /** Makes it a dry run, on these values in the place of stored ones. */
  readonly rehearsed?: Tables;
}

/** What is to be done about a row, before any rule has seen it. */
interface Plan {
  /** Absent if the record is to stay as it is. */
  readonly row?: Row;
  readonly note: RowNote;
  readonly conflicts: readonly Pick<FindingWithValue, 'field' | 'message'>[];
  /** The next baseline, but for what the write changes. Absent if it stays as it is too. */
  readonly digests?: Digests;
}

const remedy = 'Make the file agree, or overwrite it.';

/** An agent never imports: it would choose ids, and pass unlogged. */
export function mayImport(actor: Actor, entity: string): boolean {
  return actor.kind !== 'agent' && (holds(actor, `${entity}.create`) || holds(actor, `${entity}.update`));
}

/** Creates or updates, by whether the id exists. A row that is neither written nor refused is unchanged. */
export function importRow(
  contract: Contract,
  actor: Actor,
  request: RowImport,
  stored: State,
  context: DecisionContext,
): Decision | Undecided | Unchanged {
  const { entity: name, row, rehearsed } = request;
  const dryRun = rehearsed !== undefined;
  const state = rehearsed ? new State(stored).merge(rehearsed) : stored;
  const draft = new Draft(contract, actor, state, context, dryRun);
  const entity = contract.entities.get(name);
  if (!entity || !mayImport(actor, name)) {
    const message = `This ${actor.kind} token may not import these records.`;
    return refuse(draft, null, 'authz', { rule: 'grant', field: null, message });
  }

  const baseline = isRecordId(row.id) ? draft.load('baselines', recordKey(name, row.id)) : null;
  const ownLast = own(baseline?.byImporter ?? {}, actor.id) ?? {};
  const plan = planRow(draft, entity, request, baseline, ownLast);
  const action = `${name}.${draft.record(name, row.id) ? 'update' : 'create'}`;
  const unchanged = { kind: 'unchanged', id: row.id, row: plan.note } as const;
  if (!plan.row && !(plan.digests && holds(actor, action))) return unchanged;
  // With no row to write, the decision only notes that the file now agrees with the record.
  const decided = plan.row
    ? decide(contract, actor, { ...plan.row, action, dryRun }, state, context)
    : conclude(draft, action, { outcome: 'allowed', findings: [] });
  if (draft.missingKeys.length > 0) return missingKeys([...draft.missingKeys, ...keysMissing(decided)]);
  if (decided.kind === 'undecided') return decided;

  // A conflict would tell of a record that is out of the token's reach.
  if (plan.conflicts.length > 0 && decided.findings.every(({ stage }) => stage !== 'authz')) {
    const findings = plan.conflicts.map((conflict) =>
      denial('check', { rule: 'import_conflict', ...conflict }),
    );
    return conclude(draft, action, { outcome: 'denied', findings });
  }
  const decision = asWrittenOrRefused(decided);
  if (decision.outcome !== 'allowed') return decision;
  if (dryRun) return unchanged;
  const [write = { data: {} }] = decision.writes;
  const digests = digestsAfter(entity, plan.digests ?? {}, write);
  const given = digestsAfter(entity, digestsGiven(entity, row, ownLast), write);
  const byImporter = { ...baseline?.byImporter, [actor.id]: given };
  decision.updates.set('baselines', recordKey(name, row.id), { digests, byImporter });
  return { ...decision, row: plan.note };
}

function planRow(
  draft: Draft,
  entity: Entity,
  { row, overwrite }: RowImport,
  baseline: Baseline | null,
  ownLast: Digests,
): Plan {
  const record = draft.record(entity.name, row.id);
  const creation = { row, note: { change: 'created', kept: [] }, conflicts: [] } as const;
  if (draft.missingKeys.length > 0 || (!record && (!baseline || overwrite))) return creation;
  // A token that may not read the record learns no more here than a create would tell it.
  if (row.if_new) return { note: { change: 'unchanged', kept: [] }, conflicts: [] };

  const base = baseOf(entity, baseline, record, draft.actor.id);
  if (!record) {
    if (repeatsBase(entity, row, base) && mayRead(draft.actor, recordOf(entity, row), draft.now))
      return { note: { change: 'unchanged', kept: ['id'] }, conflicts: [] };
    const message = `This ${entity.name} has been deleted. Leave the row out, or overwrite to make it again.`;
    return { ...creation, conflicts: [{ field: 'id', message }] };
  }

  const blind = !mayRead(draft.actor, record, draft.now);
  const merge = mergeRow(entity, row, record, { base, ownLast }, { overwrite, blind });
  const cause = blind
    ? 'may have been changed by something else, and this token may not read it to merge the two.'
    : `was set by something else, and the file has another value. ${remedy}`;
  const conflicts = merge.conflicts.map((field) => ({ field, message: `${field} ${cause}` }));
  const { kept, digests } = merge;
  if (merge.changesRecord || conflicts.length > 0)
    return { row: merge.row, note: { change: 'updated', kept }, conflicts, digests };
  const given = digestsGiven(entity, row, ownLast);
  const isNews =
    !isDeepStrictEqual(digests, base) || Object.keys(ownLast).some((name) => given[name] !== ownLast[name]);
  return { note: { change: 'unchanged', kept }, conflicts, ...(isNews && { digests }) };
}

function recordOf({ name, fields }: Entity, { id, input }: Row): StoredRecord {
  const values = Object.entries(input).flatMap(([field, json]) => {
    const shape = fields.get(field)?.shape;
    const value = shape && readValue(shape, json);
    return value === undefined ? [] : [[field, value] as const];
  });
  return { entity: name, id, version: 1, data: Object.fromEntries(values) };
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
