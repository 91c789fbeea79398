import type { JSX } from 'preact';
import type { Origin } from '../../core/provenance/provenance.js';
import { path } from '../api/api.js';
import { holds, useMe } from '../session/me.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';
import { valueAt } from './value-at.js';

const looks: Record<Origin, readonly [Tone, string]> = {
  user: ['success', "The user's words"],
  untrusted: ['danger', 'Untrusted content'],
  unknown: ['warning', 'Nobody supplied it'],
};

export function ProvenancePanel({ request }: { request: ApprovalRequest }): JSX.Element | null {
  const { conversation, input, untrusted, provenance = [] } = request;
  const mayFollow = holds(useMe(), 'audit.read');
  if (conversation === undefined) return null;
  return (
    <Panel
      title="Where each value came from"
      actions={mayFollow && <a href={path`/console/conversations/${conversation}`}>Open the conversation</a>}
      flush
    >
      <dl class="field-rows">
        {provenance.map(({ path: place, origin }, index) => {
          const [tone, label] = looks[origin];
          const value = valueAt(input, place);
          const isText = typeof value === 'string' && origin !== 'user';
          const author = isText ? fieldOf(untrusted, place.replace(/[.[].*/s, '')) : undefined;
          return (
            <div key={index}>
              <dt>
                <VisibleText text={place} />
              </dt>
              <dd class="provenance-value">
                {value !== undefined && <ValueView value={value} origin={author} />}
                <Badge tone={tone}>{label}</Badge>
              </dd>
            </div>
          );
        })}
      </dl>
      <p class="panel-note">
        As of the proposal. That the user typed a value does not show that they meant it for this.
      </p>
    </Panel>
  );
}

/** For a row of the inbox. */
export function ProvenanceBadges({ request }: { request: ApprovalRequest }): JSX.Element | null {
  const { provenance = [] } = request;
  const isNear = provenance.some(({ near }) => near);
  const isUntrusted = provenance.some(({ origin }) => origin === 'untrusted');
  if (!isNear && !isUntrusted) return null;
  return (
    <div class="row inbox-provenance">
      {isNear && (
        <Badge tone="danger" icon="alert">
          Look-alike value
        </Badge>
      )}
      {isUntrusted && <Badge tone="warning">Value from untrusted content</Badge>}
    </div>
  );
}
