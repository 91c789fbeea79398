import { maxWrittenCharacters } from '../../contract/bounds.js';
import { maxSoughtValues } from '../../provenance/provenance.js';
import type { Json } from '../../values/json.js';
import { proposed, type Candidate } from './candidate.js';
import type { Proposal } from '../decision.js';
import type { Draft } from '../draft.js';

/** Takes the proposed values into the candidate, and reports those that do not fit. */
export function takeInput(candidate: Candidate, proposal: Proposal): void {
  const { findings, entity } = candidate;
  for (const field of entity.fields.values()) {
    if (field.bind) continue;
    const { name } = field;
    const json = proposed(proposal, name);
    if (!proposal.unset.includes(name)) {
      if (json !== undefined) candidate.assign(field, json);
      // An effect's defaults are among its assignments.
      else if (field.defaultValue !== undefined && !candidate.old && !candidate.cause)
        candidate.data[name] = field.defaultValue;
    } else if (json === undefined) {
      candidate.clear(name);
    } else {
      candidate.discard(name);
      const message = `${name} is both in input and in unset. Keep one.`;
      findings.deny('shape', { rule: 'unset', field: name, value: json, message });
    }
    if (!field.optional && candidate.get(name) === undefined && !candidate.unusable.has(name)) {
      candidate.discard(name);
      findings.deny('shape', { rule: 'required', field: name, message: `${name} is required.` });
    }
  }
  denyUnknownFields(candidate, proposal, entity.fields);
}

/** An unknown name is the caller's text, so the finding lists the known ones instead. */
export function denyUnknownFields(
  { findings }: Candidate,
  { input, unset }: Proposal,
  known: ReadonlyMap<string, { readonly name: string; readonly key?: string; readonly bind?: unknown }>,
): void {
  let message: string | undefined;
  const deny = (value: Json | undefined): void => {
    message ??= unknownFieldMessage(
      [...known.values()].filter(({ bind }) => !bind).map(({ name, key }) => key ?? name),
    );
    findings.deny('shape', { rule: 'unknown_field', field: null, value, maskWhole: true, message });
  };
  for (const name of Object.keys(input)) if (!known.has(name)) deny(input[name]);
  for (const name of unset) if (!known.has(name)) deny(name);
}

function unknownFieldMessage(accepted: readonly string[]): string {
  return accepted.length === 0
    ? 'This action takes no input.'
    : `One of the fields sent is unknown. Send only: ${accepted.join(', ')}.`;
}

export function checkWrittenSize({ draft, findings }: Candidate): void {
  if (!draft.writesTooMuch) return;
  const message = `One decision writes at most ${maxWrittenCharacters} characters, counting the whole record each time. Propose less at once.`;
  findings.deny('shape', { rule: 'max_length', field: null, message });
}

export function checkSoughtValues({ conversation, findings }: Draft): void {
  if (!conversation.isOverrun) return;
  const message = `The rules ask about more than ${maxSoughtValues} values of the conversation. Propose less at once.`;
  findings.deny('shape', { rule: 'max_length', field: null, message });
}
