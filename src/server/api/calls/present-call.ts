import type { Contract } from '../../../core/contract/contract.js';
import { currenciesOf } from '../../../core/contract/currencies.js';
import type { Call } from '../../../core/decision/decision.js';
import { presentValue } from '../../../core/decision/present.js';
import type { JsonObject } from '../../../core/values/json.js';
import type { ShownCall } from './calls.schemas.js';

export function presentCall({ operations }: Contract, { id, operation, args, untrusted }: Call): ShownCall {
  const input = operations.get(operation)?.input;
  return {
    id,
    operation,
    arguments: input ? (presentValue(input, args) as JsonObject) : args,
    untrusted,
    currencies: currenciesOf(input?.fields.values()),
  };
}
