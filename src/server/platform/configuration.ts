import type { Contract } from '../../core/contract/contract.js';
import type { PastClock } from '../../store/postgres/database.js';
import type { Settings } from './settings/settings.js';
import type { Logger } from './telemetry/logger.js';

/** What the service was started with. Any provider may ask for it. */
export abstract class Configuration {
  /** Absent: the contract that is already active in the database. */
  abstract readonly contract?: Contract;
  /** Activates `contract` even where `publish` has been used. */
  abstract readonly force?: boolean;
  /** What may start afresh when `contract` is activated. It does not apply to a later reload. */
  abstract readonly restart?: readonly string[];
  abstract readonly dataDir: string;
  abstract readonly host: string;
  abstract readonly port: number;
  abstract readonly settings: Settings;
  abstract readonly logger: Logger;
  abstract readonly pastClock?: PastClock;
  /** Replaces the members of `CallTiming` that it names. */
  abstract readonly callTiming?: Readonly<Record<string, number>>;
  /** Replaces the members of `TenantTiming` that it names. */
  abstract readonly tenantTiming?: Readonly<Record<string, number>>;
  /** Replaces the intervals of the periodic tasks that it names. */
  abstract readonly taskIntervalsMs?: Readonly<Record<string, number>>;
}
