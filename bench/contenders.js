import { baseline } from './contenders/baseline.js';
import { countersign, countersignWithLimit } from './contenders/countersign.js';

/**
 * `start` runs a server that holds the quotes and resolves to its port and pid. `rowCounts` is SQL
 * for the payments and log rows that it has stored. Ratios are taken against the first contender,
 * and for a variant also against the contender that it is a `variantOf`.
 */
export const contenders = { baseline, countersign, 'countersign+limit': countersignWithLimit };
