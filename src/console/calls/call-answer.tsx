import './calls.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { api, path, type Value } from '../api/api.js';
import type { Decision } from '../api/decision.js';
import { useResource, type Resource } from '../api/hooks.js';
import { fieldOf } from '../approvals/approval-request.js';
import type { Currencies } from '../../core/contract/currencies.js';
import type { Origins } from '../../core/fence/fence.js';
import { FoldedText } from '../ui/folded-text.js';
import { currencyOf, originLabels, ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';

export type CallStatus = NonNullable<Decision['calls']>[number];

const refreshMs = 2000;

const stateWords = {
  queued: 'is waiting to be sent, or for its answer',
  succeeded: 'succeeded',
  failed: 'failed',
  unknown: 'may or may not have happened',
};

/** Follows a call until it has ended. */
export function useCall(id: string): Resource<CallStatus> {
  const [hasEnded, setEnded] = useState(false);
  const call = useResource((signal) => api.get<CallStatus>(path`/v1/calls/${id}`, { signal }), [id], {
    refreshMs: hasEnded ? undefined : refreshMs,
  });
  if (!hasEnded && (call.data?.state === 'succeeded' || call.data?.state === 'failed')) setEnded(true);
  return call;
}

/** How a call stands, and what the other system said. A whole result and an error's words are always untrusted. */
export function CallAnswer({ call }: { call: CallStatus }): JSX.Element {
  const { operation, state, response, untrusted, result, error } = call;
  return (
    <div class="call-answer stack stack-tight">
      <p>
        The call <code>{operation}</code> {stateWords[state]}.
      </p>
      {response && <MarkedValues values={response} untrusted={untrusted} />}
      {result?.content.map((block, index) =>
        block.type === 'text' ? (
          <OutsideText key={index} text={block.text} />
        ) : (
          <p key={index}>
            Its answer has {block.type === 'image' ? 'an image' : 'audio'}, which is not shown.
          </p>
        ),
      )}
      {result?.structured !== undefined && <ValueView value={result.structured} origin="outside" />}
      {error && (
        <p>
          Cause: <code>{error.cause}</code>
          {error.status && `, HTTP ${error.status}`}. {error.message && <VisibleText text={error.message} />}
          {error.may_have_acted && ' A part of it may have been done.'}
        </p>
      )}
      {error?.text && <OutsideText text={error.text} />}
    </div>
  );
}

function OutsideText({ text }: { text: string }): JSX.Element {
  return (
    <div class="untrusted">
      <span class="untrusted-label">{originLabels.outside}</span>
      <FoldedText text={text} />
    </div>
  );
}

/** A call's arguments or response, each with the API's marks. */
export function MarkedValues(props: {
  values: Readonly<Record<string, Value>>;
  untrusted?: Origins;
  currencies?: Currencies;
}): JSX.Element {
  const { values, untrusted, currencies } = props;
  return (
    <dl class="value-map">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>
            <VisibleText text={name} />
          </dt>
          <dd>
            <ValueView
              value={value}
              origin={fieldOf(untrusted, name)}
              currency={currencyOf(currencies, name)}
            />
          </dd>
        </div>
      ))}
    </dl>
  );
}
