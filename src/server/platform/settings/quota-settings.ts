import { getHeapStatistics } from 'node:v8';
import { CountersignError } from '../../../core/error.js';

export interface Budget {
  readonly burst: number;
  readonly perSecond: number;
}

/** What one caller may use of one replica. */
export interface QuotaSettings {
  readonly inFlight: number;
  readonly inFlightBytes: number;
  /** What the requests of all callers together may hold. */
  readonly processBytes: number;
  /** The part of the process's time that a caller keeps, however busy lighter callers are. */
  readonly timePercent: number;
  /** Decisions that write no record: denied, held or dry runs. */
  readonly denials: Budget;
  /** What those decisions store. */
  readonly logBytes: Budget;
  readonly fetches: Budget;
  /** What calls give back, which is stored. */
  readonly resultBytes: Budget;
}

const kibibyte = 1024;
const mebibyte = 1024 * kibibyte;

export const defaultQuotas: QuotaSettings = {
  // A quarter of the queue.
  inFlight: 1024,
  inFlightBytes: 16 * mebibyte,
  // A byte is copied a few times on its way, and caches need the heap too. The largest publish must fit.
  processBytes: Math.max(32 * mebibyte, Math.min(256 * mebibyte, getHeapStatistics().heap_size_limit / 8)),
  // Some of what a caller costs cannot be measured, and the others must still keep half.
  timePercent: 20,
  denials: { burst: 20_000, perSecond: 5 },
  logBytes: { burst: 32 * mebibyte, perSecond: 4 * kibibyte },
  fetches: { burst: 10_000, perSecond: 20 },
  // Results are kept for a day, so one caller holds less than 1 GiB of them.
  resultBytes: { burst: 256 * mebibyte, perSecond: 8 * kibibyte },
};

export function readQuotaSettings(read: (name: string) => string | undefined): QuotaSettings {
  function bound(name: string): number | undefined {
    const text = read(name);
    if (text === undefined) return undefined;
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
    throw new CountersignError('invalid_setting', `${name} must be a whole number above 0, in digits only.`);
  }
  function budget(name: string, { burst, perSecond }: Budget): Budget {
    return { burst: bound(`${name}_BURST`) ?? burst, perSecond: bound(`${name}_PER_SECOND`) ?? perSecond };
  }
  const timePercent = bound('COUNTERSIGN_QUOTA_TIME_PERCENT') ?? defaultQuotas.timePercent;
  if (timePercent > 100)
    throw new CountersignError('invalid_setting', 'COUNTERSIGN_QUOTA_TIME_PERCENT must be from 1 to 100.');
  return {
    timePercent,
    inFlight: bound('COUNTERSIGN_QUOTA_IN_FLIGHT') ?? defaultQuotas.inFlight,
    inFlightBytes: bound('COUNTERSIGN_QUOTA_IN_FLIGHT_BYTES') ?? defaultQuotas.inFlightBytes,
    processBytes: bound('COUNTERSIGN_QUOTA_PROCESS_BYTES') ?? defaultQuotas.processBytes,
    denials: budget('COUNTERSIGN_QUOTA_DENIALS', defaultQuotas.denials),
    logBytes: budget('COUNTERSIGN_QUOTA_LOG_BYTES', defaultQuotas.logBytes),
    fetches: budget('COUNTERSIGN_QUOTA_FETCHES', defaultQuotas.fetches),
    resultBytes: budget('COUNTERSIGN_QUOTA_RESULT_BYTES', defaultQuotas.resultBytes),
  };
}
