import { cases } from './cases.js';
import { paths } from './paths.js';

/**
 * The module in ./suites that measures each case. Its `run` resolves to `runs` and `targets`, and may
 * add `notes` for the report and `details` for the JSON.
 */
export const suiteOfCase = {
  ...Object.fromEntries(Object.keys(cases).map((name) => [name, 'comparison'])),
  ...Object.fromEntries(Object.keys(paths).map((name) => [name, 'paths'])),
  bytes: 'bytes',
  decide: 'decide',
  million: 'million',
  actions: 'actions',
  calls: 'calls',
  'sustained-calls': 'sustained-calls',
  'rolling-limit': 'rolling-limit',
  tables: 'tables',
  'tables-few-rows': 'tables',
  delay: 'delay',
  tenants: 'tenants',
  snapshot: 'snapshot',
  fairness: 'fairness',
  'start-up': 'package',
  installed: 'package',
  soak: 'soak',
};
