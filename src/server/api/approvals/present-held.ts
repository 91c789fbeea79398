import { presentCall } from '../calls/present-call.js';
import type { Contract } from '../../../core/contract/contract.js';
import { currenciesOf } from '../../../core/contract/currencies.js';
import type { Actor } from '../../../core/decision/actor.js';
import type { Proposal } from '../../../core/decision/decision.js';
import { openHolds, type Held, type SourcesByName } from '../../../core/decision/approval/held.js';
import { originsIn, originsKey } from '../../../core/decision/origins/origins.js';
import { presentFields, presentRecord, presentHold } from '../../../core/decision/present.js';
import { showInstant } from '../../../core/values/instant.js';
import { own, type Values } from '../../../core/values/value.js';
import { ifAny, presentWrites, visibilityFor, type IsVisible } from './present-writes.js';
import type { ApprovalRequest, ShownHeldCall } from './approvals.schemas.js';
import { JsonNumber } from '../../../core/values/json.js';

type Content = Pick<
  ApprovalRequest,
  'description' | 'input' | 'untrusted' | 'currencies' | 'supplied' | 'withheld' | 'writes'
>;

export function presentHeld(contract: Contract, held: Held, approver: Actor, now: string): ApprovalRequest {
  const { id, proposer, proposal } = held;
  const isVisible = visibilityFor(contract, held, approver, now);
  const content = presentContent(contract, held, { approver, now, isVisible });
  const subject = held.input ? proposal.action : (held.writes[0]?.entity ?? '');
  return {
    id,
    at: showInstant(held.at),
    expires_at: showInstant(held.expiresAt),
    actor: proposer.id,
    user: held.identity.userName,
    agent: proposer.agent,
    action: proposal.action,
    awaiting: openHolds(held).map((hold) =>
      presentHold(
        hold.key.startsWith(`${subject}/`) ? { ...hold, message: withInputs(hold.message, content) } : hold,
      ),
    ),
    approvals: held.approvals.flatMap(({ by, at, holds }) =>
      held.holds
        .filter(({ key }) => holds.includes(key))
        .map(({ rule }) => ({ rule, by, at: showInstant(at) })),
    ),
    conversation: held.identity.conversation?.id,
    provenance: held.provenance,
    ...content,
    calls: held.calls.length > 0 ? presentCalls(contract, held, isVisible) : undefined,
  };
}

/** No value of a message is stored. But where it names an input that the approver is shown anyway, that is put in. */
function withInputs(message: string, { input, untrusted = {} }: Content): string {
  return message.replace(/\{\{\s*(\w+)\s*\}\}/g, (placeholder, name: string) => {
    const value = Object.hasOwn(untrusted, name) ? undefined : own(input, name);
    if (value instanceof JsonNumber) return value.text;
    return typeof value === 'string' || typeof value === 'boolean' ? String(value) : placeholder;
  });
}

function presentCalls(contract: Contract, { calls, lineage }: Held, isVisible: IsVisible): ShownHeldCall[] {
  return calls.map((call, place) => {
    const { shown: args, withheld } = divide(call.args, lineage?.calls[place], isVisible);
    const origins = Object.entries(call.untrusted ?? {}).filter(([name]) => Object.hasOwn(args, name));
    const untrusted = origins.length > 0 ? Object.fromEntries(origins) : undefined;
    return { ...presentCall(contract, { ...call, args, untrusted }), withheld };
  });
}

function divide(
  values: Values,
  sources: SourcesByName | undefined,
  isVisible: IsVisible,
): { shown: Values; withheld?: readonly string[] } {
  const withheld = Object.keys(values).filter(
    (name) => name !== originsKey && !isVisible(sources && own(sources, name), own(values, name)),
  );
  const shown = Object.fromEntries(Object.entries(values).filter(([name]) => !withheld.includes(name)));
  return { shown, withheld: ifAny(withheld) };
}

/** Values are shown as they will be used: `2e3` must not pass for a small amount. */
function presentContent(
  contract: Contract,
  held: Held,
  viewer: Parameters<typeof presentWrites>[2],
): Content {
  const { proposal, input } = held;
  const { approver, isVisible } = viewer;
  const writes = presentWrites(contract, held, viewer);
  const given = givenNames(proposal);
  if (input) {
    const action = contract.actions.get(proposal.action);
    const named = action?.kind === 'named' ? action : undefined;
    const { shown, withheld = [] } = divide(input, held.lineage?.input, isVisible);
    return {
      description: named?.description,
      input: presentFields(named?.input.fields, shown, approver.kind),
      untrusted: originsIn(shown, named?.input.fields.values() ?? []),
      currencies: currenciesOf(named?.input.fields.values()),
      supplied: given.sort(),
      withheld: ifAny(withheld.filter((name) => named?.input.fields.has(name))),
      writes: writes.map((write) => ({ ...write, supplied: [] })),
    };
  }
  const [written] = held.writes.map((write) => presentRecord(contract, write, approver.kind));
  const untrusted = Object.entries(written?.untrusted ?? {}).filter(([name]) => given.includes(name));
  return {
    input: Object.fromEntries(given.map((name) => [name, written?.data[name] ?? null])),
    untrusted: untrusted.length > 0 ? Object.fromEntries(untrusted) : undefined,
    currencies: writes[0]?.currencies,
    writes: writes.map((write) => ({ ...write, supplied: [...given, ...proposal.unset].sort() })),
  };
}

function givenNames({ input }: Proposal): string[] {
  return Object.keys(input).filter((name) => input[name] !== null);
}
