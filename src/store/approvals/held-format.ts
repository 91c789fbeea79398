/**
 * The text that is sealed for a held proposal. These interfaces are the format: a member is never renamed, and
 * a change of meaning takes a new `format`. Each is copied by name, so nothing else in memory is written out.
 */
import type {
  Approval,
  Held,
  HeldCall,
  HeldWrite,
  Hold,
  Lineage,
} from '../../core/decision/approval/held.js';
import type { PlacedProvenance, Recollection, Trace } from '../../core/provenance/provenance.js';
import { CountersignError } from '../../core/error.js';
import type { Value, Values } from '../../core/values/value.js';
import type { JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { decodeIdentity, encodeIdentity, type StoredIdentity } from './identity-format.js';

const format = 2;

interface Stored {
  /** Absent in format 1. */
  readonly format?: number;
  readonly held: StoredHeld;
  /** These two hold exact numbers, so they are JSON text within the JSON. */
  readonly claims: string;
  readonly input: string;
}

interface StoredHeld {
  readonly id: string;
  readonly identity: StoredIdentity;
  readonly proposer: {
    readonly id: string;
    readonly agent: string | null;
    readonly kind: 'agent' | 'human' | 'service';
  };
  readonly proposal: { readonly action: string; readonly id?: string; readonly unset: readonly string[] };
  readonly at: string;
  readonly expiresAt: string;
  readonly holds: readonly StoredHold[];
  readonly approvals: readonly StoredApproval[];
  readonly input?: Values;
  readonly writes: readonly StoredWrite[];
  readonly calls: readonly StoredCall[];
  readonly provenance?: readonly (StoredOrigin & { readonly path: string })[];
  readonly recollection?: StoredRecollection;
  readonly newIds: readonly string[];
  readonly referred?: string;
  readonly lineage?: StoredLineage;
  readonly secretInputs?: readonly string[];
  /** Only in format 1: one for the input, each write and each call, in that order. */
  readonly pins?: readonly (readonly unknown[])[];
}

interface StoredHold {
  readonly key: string;
  readonly rule: string;
  readonly message: string;
  readonly approvers: readonly string[];
  readonly when?: string;
  readonly condition?: { readonly id: string; readonly given: readonly (Value | null)[] };
  readonly count?: number;
  readonly byFlag?: true;
}

interface StoredApproval {
  readonly by: string;
  readonly user?: string;
  readonly at: string;
  readonly standing: readonly string[];
  readonly holds: readonly string[];
}

interface StoredWrite {
  readonly operation: 'create' | 'update' | 'delete';
  readonly entity: string;
  readonly id: string;
  readonly version: number;
  readonly data: Values;
  readonly before?: Values;
  readonly running: readonly string[];
}

interface StoredCall {
  readonly id: string;
  readonly operation: string;
  readonly args: Values;
  readonly untrusted?: Readonly<Record<string, 'agent' | 'outside'>>;
  readonly destination: Values;
}

interface StoredOrigin {
  readonly origin: 'user' | 'untrusted' | 'unknown';
  readonly near?: { readonly text: string; readonly origin: 'user' | 'untrusted' };
}

export interface StoredRecollection {
  readonly tainted: boolean;
  readonly flags?: Readonly<Record<string, { readonly first: number; readonly last: number }>>;
  readonly values: Readonly<Record<string, StoredOrigin & Pick<Trace, 'flags'>>>;
}

type Places = Readonly<Record<string, number>>;

interface StoredLineage {
  readonly sources: readonly (readonly number[] | { entity: string; id: string; data: Values })[];
  readonly scopeFields: Readonly<Record<string, readonly string[]>>;
  readonly input: Places;
  readonly writes: readonly { readonly id: number; readonly fields: Places; readonly changes: Places }[];
  readonly calls: readonly Places[];
}

export function encodeHeld(held: Held): string {
  const [claims, input] = [stringifyJson(held.identity.claims), stringifyJson(held.proposal.input)];
  return JSON.stringify({ format, held: copyHeld(held), claims, input } satisfies Stored);
}

export function decodeHeld(text: string): Held {
  const stored = JSON.parse(text) as Stored;
  if (stored.format !== undefined && stored.format !== format)
    throw new CountersignError(
      'database_too_new',
      `A held proposal has format ${stored.format}. Upgrade Countersign.`,
    );
  const held = copyHeld(stored.format ? stored.held : fromFormat1(stored.held));
  return {
    ...held,
    identity: { ...decodeIdentity(held.identity), claims: parseJson(stored.claims) as JsonObject },
    proposal: { ...held.proposal, input: parseJson(stored.input) as JsonObject, dryRun: false },
  };
}

/**
 * A write's pin is `[entity, id, [[field, pin], …]]`, where a running balance's starts with `change` or `added`.
 * A call's is `[operation, url, endpoint, arguments]`.
 */
function fromFormat1({ pins = [], writes, calls, ...held }: StoredHeld): StoredHeld {
  const runningIn = ({ entity, id }: StoredWrite): string[] =>
    pins
      .filter((pin) => pin.length === 3 && pin[0] === entity && pin[1] === id)
      .flatMap((pin) => pin[2] as [string, unknown][])
      .filter(([, pin]) => Array.isArray(pin) && (pin[0] === 'change' || pin[0] === 'added'))
      .map(([field]) => field);
  return {
    ...held,
    writes: writes.map((write) => ({ ...write, running: [...new Set(runningIn(write))] })),
    calls: calls.map((call, place) => {
      const [, url, endpoint] = pins.at(place - calls.length) as [string, string, string[]];
      return { ...call, destination: { url, endpoint } };
    }),
  };
}

function copyHeld(held: Held | StoredHeld): Omit<StoredHeld, 'pins'> {
  const { id, at, expiresAt, input, newIds, referred, secretInputs, proposer, proposal } = held;
  return {
    id,
    identity: encodeIdentity(held.identity),
    proposer: { id: proposer.id, agent: proposer.agent, kind: proposer.kind },
    proposal: { action: proposal.action, id: proposal.id, unset: proposal.unset },
    at,
    expiresAt,
    holds: held.holds.map(copyHold),
    approvals: held.approvals.map(copyApproval),
    input,
    writes: held.writes.map(copyWrite),
    calls: held.calls.map(copyCall),
    provenance: held.provenance?.map((each) => ({ path: each.path, ...copyOrigin(each) })),
    recollection: held.recollection && copyRecollection(held.recollection),
    newIds,
    referred,
    lineage: held.lineage && copyLineage(held.lineage),
    secretInputs,
  };
}

function copyHold({
  key,
  rule,
  message,
  approvers,
  when,
  condition,
  count,
  byFlag,
}: Hold | StoredHold): StoredHold {
  return {
    key,
    rule,
    message,
    approvers,
    when,
    condition: condition && { id: condition.id, given: condition.given },
    count,
    byFlag,
  };
}

function copyApproval({ by, user, at, standing, holds }: Approval | StoredApproval): StoredApproval {
  return { by, user, at, standing, holds };
}

function copyWrite(write: HeldWrite | StoredWrite): StoredWrite {
  const { operation, entity, id, version, data, before, running } = write;
  return { operation, entity, id, version, data, before, running };
}

function copyCall({ id, operation, args, untrusted, destination }: HeldCall | StoredCall): StoredCall {
  return { id, operation, args, untrusted, destination };
}

function copyOrigin({ origin, near }: PlacedProvenance | Trace | StoredOrigin): StoredOrigin {
  return { origin, near: near && { text: near.text, origin: near.origin } };
}

export function copyRecollection({
  tainted,
  flags,
  values,
}: Recollection | StoredRecollection): StoredRecollection {
  return {
    tainted,
    flags:
      flags &&
      Object.fromEntries(Object.entries(flags).map(([name, { first, last }]) => [name, { first, last }])),
    values: Object.fromEntries(
      Object.entries(values).map(([key, trace]) => [key, { ...copyOrigin(trace), flags: trace.flags }]),
    ),
  };
}

function copyLineage({ sources, scopeFields, input, writes, calls }: Lineage | StoredLineage): StoredLineage {
  return {
    sources: sources.map((each) =>
      'entity' in each ? { entity: each.entity, id: each.id, data: each.data } : each,
    ),
    scopeFields,
    input,
    writes: writes.map(({ id, fields, changes }) => ({ id, fields, changes })),
    calls,
  };
}
