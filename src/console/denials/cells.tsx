import type { JSX } from 'preact';
import { path } from '../api/api.js';
import { Time } from '../ui/time.js';
import { VisibleText } from '../ui/visible-text.js';
import type { RuleName } from '../contract/places.js';
import { shortId } from '../contract/versions.js';

export function DecisionLink({ decision, at }: { decision: string; at: string }): JSX.Element {
  return (
    <a href={path`/console/decisions/${decision}`}>
      <Time at={at} seconds />
    </a>
  );
}

export function Proposer({ actor, agent }: { actor: string; agent: string | null }): JSX.Element {
  return (
    <>
      <VisibleText text={actor} />
      {agent !== null && (
        <div class="muted small">
          by <VisibleText text={agent} />
        </div>
      )}
    </>
  );
}

/** The log does not keep a name that the contract lacks. */
export function ActionName({ action }: { action: string | null }): JSX.Element {
  return action === null ? <i class="muted">Unknown action</i> : <VisibleText text={action} />;
}

export function MaskedValue({
  field,
  value_masked,
}: {
  field: string | null;
  value_masked: string | null;
}): JSX.Element {
  return (
    <>
      {field === null ? (
        value_masked === null && <span class="muted">None</span>
      ) : (
        <VisibleText text={field} />
      )}
      {value_masked !== null && (
        <div class="muted small">
          <code>
            <VisibleText text={value_masked} />
          </code>
        </div>
      )}
    </>
  );
}

export function ContractLink({ id }: { id: string }): JSX.Element {
  return (
    <a class="mono" href={path`/console/contract?id=${id}`} title={id}>
      {shortId(id)}
    </a>
  );
}

/** Leads to the rule's line in the version that was in force. */
export function RuleLink({ contract, rule, action, field }: RuleName & { contract: string }): JSX.Element {
  const query = new URLSearchParams({
    id: contract,
    rule,
    ...(action && { action }),
    ...(field && { field }),
  });
  return (
    <a href={`/console/contract?${query.toString()}`}>
      <strong>
        <VisibleText text={rule} />
      </strong>
    </a>
  );
}
