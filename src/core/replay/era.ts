import type { ConnectorOperation } from '../contract/connector.js';
import type { Contract, Entity } from '../contract/contract.js';
import {
  changeFrom,
  changeTo,
  convert,
  earlierName,
  laterName,
  pastRenamings,
  type Conversion,
  type Renaming,
} from '../contract/evolution/renaming.js';
import type { Proposal, StoredRecord } from '../decision/decision.js';
import { RecordMigrator, type SplitData } from '../decision/migration/migrate-record.js';
import type { Migration } from '../decision/migration/migration.js';
import type { JsonObject } from '../values/json.js';
import { outline } from './outline.js';

export type SplitRecord = Omit<StoredRecord, 'data'> & SplitData;

/** A stretch of the log under one contract, and how what it stored reads under the contract that is replayed. */
export class Era {
  readonly #sameOperations = new Map<string, boolean>();

  constructor(
    /** With the ledger of its activation. */
    readonly contract: Contract,
    /** Each later change of contract, the last of them to the replayed one. */
    private readonly steps: readonly Migration[],
  ) {}

  /** What an entity of the replayed contract was called. `undefined` if it is new, and another had its name. */
  formerName(entity: string): string | undefined {
    return this.steps.reduceRight<string | undefined>(
      (name, { renaming }) => name && changeTo(renaming.entities, name)?.from,
      entity,
    );
  }

  /** `undefined` if the replayed contract does not have the entity. */
  nameToday(former: string): string | undefined {
    return this.steps.reduce<string | undefined>(
      (name, { bySource }) => name && bySource.get(name)?.to,
      former,
    );
  }

  /** `undefined` if the field is new. */
  formerField(entity: string, field: string): { entity: Entity; name: string } | undefined {
    let [owner, name]: (string | undefined)[] = [entity, field];
    for (const { renaming } of this.steps.toReversed()) {
      const change = changeTo(renaming.entities, owner ?? '');
      [owner, name] = [change?.from, change && name && earlierName(change.conversion, name)];
    }
    const former = this.contract.entities.get(owner ?? '');
    return name !== undefined && former?.fields.has(name) ? { entity: former, name } : undefined;
  }

  /** The position from which the name has meant this entity. Earlier versions under it belong to another. */
  namedSince(former: string): number {
    return pastRenamings(this.contract).findLast(moves(former))?.position ?? 0;
  }

  /** The position at which the name passes on, if it ever does. */
  namedUntil(former: string): number {
    const later = pastRenamings(this.steps.at(-1)?.next ?? {}).slice(pastRenamings(this.contract).length);
    return later.find(moves(former))?.position ?? Number.MAX_SAFE_INTEGER;
  }

  /** As publishing would leave it. `null` if its entity is gone, and `undefined` if a new `bind` needs more than the record. */
  recordToday(
    { entity, id, version, clear, sealed }: SplitRecord,
    upTo?: Contract,
  ): SplitRecord | null | undefined {
    let record = { entity, id, version, clear, sealed };
    for (const step of this.steps) {
      if (upTo && step.previous === upTo) break;
      const plan = step.bySource.get(record.entity);
      if (!plan) return null;
      if (!plan.isRenamed && plan.filled.length + plan.rebound.size === 0) continue;
      const migrator = new RecordMigrator(step, new Map());
      const migrated = migrator.migrate(plan, record);
      if (migrator.missing.size > 0 || (migrated.obstacle && migrated.lost.length === 0)) return undefined;
      record = { entity: plan.to, id, version, clear: migrated.clear, sealed: migrated.sealed };
    }
    return record;
  }

  /** An input that has been removed stays, since the proposal did send it. */
  proposalToday(proposal: Proposal): Proposal {
    return this.steps.reduce((earlier, { renaming }) => {
      const [subject = '', ...operation] = earlier.action.split('.');
      const changes = operation.length > 0 ? renaming.entities : renaming.actions;
      const change = changeFrom(changes, subject);
      if (!change || !changes.includes(change)) return earlier;
      return {
        ...earlier,
        action: [change.to, ...operation].join('.'),
        input: {
          ...removedFrom(change.conversion, earlier.input),
          ...convert(change.conversion, earlier.input),
        },
        unset: earlier.unset.map((name) => laterName(change.conversion, name) ?? name),
      };
    }, proposal);
  }

  /** Whether an answer that was fetched then is what this operation would have got and kept. */
  answersAlike(operation: ConnectorOperation): boolean {
    let isSame = this.#sameOperations.get(operation.name);
    if (isSame === undefined) {
      const former = this.contract.operations.get(operation.name);
      const request = ({ connector, endpoint, failedWhen }: ConnectorOperation): string =>
        outline([connector.name, endpoint, failedWhen]);
      const member = ({ output, sources }: ConnectorOperation, name: string): string =>
        outline([output.fields.get(name), sources.get(name)]);
      isSame =
        former !== undefined &&
        request(former) === request(operation) &&
        [...operation.output.fields.keys()].every((name) => member(former, name) === member(operation, name));
      this.#sameOperations.set(operation.name, isSame);
    }
    return isSame;
  }
}

function moves(name: string): (renaming: Renaming) => boolean {
  return ({ entities }) => entities.some(({ from, to }) => from !== to && (from === name || to === name));
}

function removedFrom({ names = {} }: Conversion, input: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(input).filter(([name]) => names[name] === null));
}
