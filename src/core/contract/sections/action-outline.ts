import type { Report } from '../report.js';
import { readEntries, readKeys, readProse, type Keys } from '../yaml/read.js';
import type { Entry } from '../yaml/tree.js';
import { findOperation, type Operations } from './connectors.js';
import { readFieldOutlines, type EntityOutline } from './entity-outline.js';
import { FormerNames } from './evolution.js';
import { readFactOutlines } from './fact-outline.js';
import { readForwardedInputs, type Forward } from './forward.js';
import { checkName } from './names.js';
import type { TypeReader } from './type-reader.js';

/** A named action's input types, with its rules still unread. */
export interface ActionOutline {
  readonly input: EntityOutline;
  readonly description: string | undefined;
  readonly forward: Forward | undefined;
  readonly keys: Keys<'let' | 'checks' | 'effects' | 'returns'>;
}

export function readActionOutlines(
  entries: readonly Entry[],
  entities: ReadonlyMap<string, EntityOutline>,
  operations: Operations,
  types: TypeReader,
  report: Report,
): Map<string, ActionOutline> {
  const actions = new Map<string, ActionOutline>();
  const former = new FormerNames(report);
  for (const { key, value } of entries) {
    const name = key.text;
    checkName(key, 'an action', entities.has(name) ? 'an entity has that name' : undefined, report);
    const keys = readKeys(
      value,
      ['description', 'renamed_from', 'forward', 'input', 'facts', 'let', 'checks', 'effects', 'returns'],
      'an action',
      report,
    );
    const inputs = keys && readEntries(keys.input, report);
    const operation = findOperation(keys?.forward, operations, report);
    const forward = operation && { operation, at: keys?.forward?.at ?? key.at };
    // Without the operation, nothing can be said of inputs that only add to its own.
    const own = keys?.forward && !forward ? undefined : inputs;
    const fields =
      forward && own
        ? readForwardedInputs(forward, own, types, report)
        : readFieldOutlines(own, 'an input', key.at, types, report);
    const defined = new Map([...fields].map(([input, { at }]) => [input, at]));
    const facts = readFactOutlines(keys?.facts, defined, operations, report);
    actions.set(name, {
      input: { name, isInput: true, ...former.read(name, keys?.renamed_from), fields, facts, at: key.at },
      description: readProse(keys?.description, report) ?? operation?.description,
      forward,
      keys: keys ?? {},
    });
  }
  return actions;
}
