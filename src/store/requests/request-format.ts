/**
 * The text that is sealed for a kept request. These interfaces are the format: a member is never renamed, and
 * a change of meaning takes a new `format`.
 */
import type { Identity } from '../../core/decision/actor.js';
import type { CallAmounts } from '../../core/decision/calls/call-amounts.js';
import type { Proposal, Returned } from '../../core/decision/decision.js';
import { Gathered } from '../../core/decision/missing.js';
import { Tables } from '../../core/decision/state/state.js';
import { CountersignError } from '../../core/error.js';
import type { Origins } from '../../core/fence/fence.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { charactersOf, type Values } from '../../core/values/value.js';
import { copyRecollection, type StoredRecollection } from '../approvals/held-format.js';
import { decodeIdentity, encodeIdentity, type StoredIdentity } from '../approvals/identity-format.js';

const format = 1;

/** What one decision was asked, and what it was told from outside the store. */
export interface KeptRequest {
  readonly identity: Identity;
  /** Without bound fields. Absent for an imported row, and for an approval, whose identity is the approver's. */
  readonly proposal?: Proposal;
  readonly gathered?: Gathered;
  /** The ids that were made for its records and calls, in order. */
  readonly newIds: readonly string[];
  /** The totals and the application's rows that it read, as they stood before it. */
  readonly consulted?: Tables;
  /** By key: the totals that it drew on, as it left them. */
  readonly drawn?: readonly (readonly [key: string, total: string])[];
  /** What the action's `returns` gave its proposer, so that a retry gets the same. */
  readonly returned?: Returned;
  readonly amounts?: CallAmounts;
}

interface Stored {
  readonly format: number;
  readonly identity: StoredIdentity;
  /** This and `input` hold exact numbers, so they are JSON text within the JSON. */
  readonly claims: string;
  readonly proposal?: {
    readonly action: string;
    readonly id?: string;
    readonly input: string;
    readonly unset: readonly string[];
  };
  readonly facts?: readonly (readonly [key: string, answer: Values | null])[];
  readonly recollection?: StoredRecollection;
  readonly newIds: readonly string[];
  readonly totals?: Pairs<string>;
  readonly drawn?: Pairs<string>;
  readonly application?: StoredRows;
  readonly returned?: { readonly values: Values; readonly untrusted: Origins };
  readonly amounts?: Readonly<Record<string, Values>>;
}

type Pairs<Value> = readonly (readonly [key: string, value: Value])[];

/** What was read in an application's tables. */
interface StoredRows {
  readonly rows: Pairs<{ entity: string; id: string; version: number; data: Values } | null>;
  readonly draws: Pairs<string>;
  readonly counts: Pairs<number>;
  readonly lists: Pairs<readonly string[]>;
}

/** A decision that read more of an application's rows keeps none of them, and cannot be replayed. */
const maxRowCharacters = 64 * 1024;
/** A small request can return far more than it is charged for. */
const maxReturnedCharacters = 16 * 1024;

export function encodeRequest({
  identity,
  proposal,
  gathered,
  newIds,
  consulted,
  drawn,
  returned,
  amounts,
}: KeptRequest): string {
  const asked = JSON.stringify({
    proposal: proposal && {
      action: proposal.action,
      id: proposal.id,
      input: stringifyJson(proposal.input),
      unset: proposal.unset,
    },
    facts: gathered?.facts.size ? [...gathered.facts] : undefined,
    recollection: gathered?.conversation && copyRecollection(gathered.conversation),
    newIds,
    totals: consulted && [...consulted.entries('totals')],
    drawn: drawn?.length ? drawn : undefined,
    application: consulted && encodeRows(consulted),
    returned:
      returned && charactersOf(returned.values) <= maxReturnedCharacters
        ? { values: returned.values, untrusted: returned.untrusted }
        : undefined,
    amounts,
  } satisfies Omit<Stored, keyof Asker>);
  return `${askerText(identity)},${asked.slice(1)}`;
}

type Asker = Pick<Stored, 'format' | 'identity' | 'claims'>;

const askerTexts = new WeakMap<Identity, string>();

/** The start of the JSON, which is most of it, and the same in each request of a token. */
function askerText(identity: Identity): string {
  let text = askerTexts.get(identity);
  if (text === undefined) {
    const asker: Asker = {
      format,
      identity: encodeIdentity(identity),
      claims: stringifyJson(identity.claims),
    };
    askerTexts.set(identity, (text = JSON.stringify(asker).slice(0, -1)));
  }
  return text;
}

const applicationTables = ['records', 'applicationDraws', 'referrers', 'referrerIds'] as const;

function encodeRows(consulted: Tables): StoredRows | undefined {
  if (!applicationTables.some((table) => consulted.has(table))) return undefined;
  const read = [...consulted.entries('records')];
  const draws = [...consulted.entries('applicationDraws')];
  const counts = [...consulted.entries('referrers')];
  const lists = [...consulted.entries('referrerIds')];
  if (read.reduce((sum, [, row]) => sum + (row ? charactersOf(row.data) : 0), 0) > maxRowCharacters)
    return undefined;
  const rows = read.map(
    ([key, row]) =>
      [key, row && { entity: row.entity, id: row.id, version: row.version, data: row.data }] as const,
  );
  return { rows, draws, counts, lists };
}

function decodeConsulted({ totals = [], application }: Stored): Tables {
  const consulted = new Tables();
  for (const [key, total] of totals) consulted.set('totals', key, total);
  for (const [key, row] of application?.rows ?? []) consulted.set('records', key, row);
  for (const [key, amount] of application?.draws ?? []) consulted.set('applicationDraws', key, amount);
  for (const [key, count] of application?.counts ?? []) consulted.set('referrers', key, count);
  for (const [key, ids] of application?.lists ?? []) consulted.set('referrerIds', key, ids);
  return consulted;
}

export function decodeRequest(text: string): KeptRequest {
  const stored = JSON.parse(text) as Stored;
  if (stored.format !== format)
    throw new CountersignError(
      'database_too_new',
      `A kept request has format ${stored.format}. Upgrade Countersign.`,
    );
  const { proposal, facts = [], recollection, newIds } = stored;
  const gathered = new Gathered();
  for (const [key, answer] of facts) gathered.addFact({ key }, answer);
  if (recollection) gathered.addConversation(copyRecollection(recollection));
  return {
    identity: { ...decodeIdentity(stored.identity), claims: parseJson(stored.claims) as JsonObject },
    proposal: proposal && { ...proposal, input: parseJson(proposal.input) as JsonObject, dryRun: false },
    gathered,
    newIds,
    consulted: decodeConsulted(stored),
    drawn: stored.drawn,
    returned: stored.returned,
    amounts: stored.amounts,
  };
}
