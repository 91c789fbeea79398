import type { Contract } from '../contract.js';
import { renamingBetween } from '../evolution/renaming-between.js';
import { isEmptyRenaming, noRenaming, type Renaming } from '../evolution/renaming.js';
import { TotalCarry, type Backlog } from './carry-totals.js';
import { WindowCarry } from './carry-windows.js';
import { emptyLedger, ledgerFormat, type Ledger, type Moment } from './ledger.js';
import { limitsKeyedByRenamedValues, renameLedger } from './rename-ledger.js';
import type { Loss } from './restart.js';

export interface Carried {
  /** It holds only if every loss is accepted. */
  readonly ledger: Ledger;
  readonly losses: readonly Loss[];
  readonly backlogs: readonly Backlog[];
  /** The former agent roles that `restart` names, as it names them. */
  readonly released: readonly string[];
}

const rekeyedReason =
  'Its `per` reads an enum of which a value is renamed, and that value would get a new window.';

/** How `--restart` names a role that is to stop marking tokens as agents'. */
export function roleRestartName(role: string): string {
  return `role:${role}`;
}

/** Works out what the next contract keeps of all that was spent under the earlier ones. */
export function carry(
  stored: Ledger,
  next: Contract,
  now: Moment,
  restart: readonly string[] = [],
  renaming: Renaming = noRenaming,
): Carried {
  const earlier = renameLedger(stored, renaming);
  const renamings = [
    ...(stored.renamings ?? []),
    ...(isEmptyRenaming(renaming) ? [] : [{ ...renaming, ...now }]),
  ];
  const totals = new TotalCarry(earlier, next, now.position).carry();
  const windows = new WindowCarry(earlier, next, now).carry();
  const rekeyed = limitsKeyedByRenamedValues(next, renaming).filter((name) =>
    windows.limits.some(
      (limit) => limit.name === name && (limit.since.position < now.position || limit.carried.length > 0),
    ),
  );
  const agents = [...next.roles.values()].filter(({ kind }) => kind === 'agent').map(({ name }) => name);
  const former = earlier.agent_roles.filter((role) => !agents.includes(role));
  const released = former.filter((role) => restart.includes(roleRestartName(role)));
  return {
    ledger: {
      format: ledgerFormat,
      anchors: totals.anchors,
      limits: windows.limits,
      meters: windows.meters,
      agent_roles: [...agents, ...former.filter((role) => !released.includes(role))].sort(),
      ...(renamings.length > 0 && { renamings }),
    },
    losses: [
      ...totals.losses,
      ...windows.losses,
      ...rekeyed.map((name) => ({ name, reason: rekeyedReason })),
    ],
    backlogs: totals.backlogs,
    released: released.map(roleRestartName),
  };
}

/** The ledger of a contract that follows no other. */
export function firstLedger(contract: Contract): Ledger {
  return carry(emptyLedger, contract, { position: 0, at_ms: 0 }).ledger;
}

/** What can be told from two contracts alone, without the database that knows those before them. */
export function carryBetween(old: Contract, next: Contract): Carried {
  return carry(firstLedger(old), next, { position: 1, at_ms: 0 }, [], renamingBetween(old, next));
}
