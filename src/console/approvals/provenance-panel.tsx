import type { JSX } from 'preact';
import { diffArrays } from 'diff';
import type { ConversationOrigin } from '../../core/provenance/provenance.js';
import { valueAt } from '../../core/values/value-at.js';
import { path } from '../api/api.js';
import { holds, useMe } from '../session/me.js';
import { Badge, type Tone } from '../ui/badge.js';
import { Panel } from '../ui/panel.js';
import { currencyOf, ValueView } from '../ui/value-view.js';
import { VisibleText } from '../ui/visible-text.js';
import { Notice } from '../ui/notice.js';
import { fieldOf, type ApprovalRequest } from './approval-request.js';

const looks: Record<ConversationOrigin, readonly [Tone, string]> = {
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
                {value !== undefined && (
                  <ValueView value={value} origin={author} currency={currencyOf(request.currencies, place)} />
                )}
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

const nearMatchWords = {
  user: { what: 'what the user typed', label: 'The user typed' },
  untrusted: { what: 'a value in untrusted content', label: 'The content has' },
};

export function NearWarnings({ request }: { request: ApprovalRequest }): JSX.Element {
  const { input, provenance = [] } = request;
  return (
    <>
      {provenance.map(({ path, near }, index) => {
        if (!near) return null;
        const value = valueAt(input, path);
        const proposed = typeof value === 'string' ? value : undefined;
        const { what, label } = nearMatchWords[near.origin];
        return (
          <Notice key={index} tone="danger" title={`A value looks like ${what}, but is not the same`}>
            <dl class="near">
              <dt>
                Proposed as{' '}
                <code>
                  <VisibleText text={path} />
                </code>
              </dt>
              <dd>{proposed === undefined ? 'See below' : <Differing text={proposed} from={near.text} />}</dd>
              <dt>{label}</dt>
              <dd>
                <Differing text={near.text} from={proposed ?? near.text} />
              </dd>
            </dl>
          </Notice>
        );
      })}
    </>
  );
}

/** Marks each character that the other text lacks. Plain spaces, and the case of A to Z, make no difference. */
function Differing({ text, from }: { text: string; from: string }): JSX.Element {
  const units = (each: string): string[] => each.match(/ *[^ ] */gu) ?? [];
  const key = (unit: string): string => unit.replaceAll(' ', '').replace(/[A-Z]/, (cap) => cap.toLowerCase());
  const own = units(text);
  const isDifferent = differences(own.map(key), units(from).map(key));
  return (
    <bdo dir="ltr">
      {own.map((unit, index) => {
        if (!isDifferent[index]) return <VisibleText key={index} text={unit} />;
        // A letter of another script may be drawn exactly like the one that it replaces.
        const foreign = /(?![ -~]|\p{Default_Ignorable_Code_Point})[\p{L}\p{N}\p{P}\p{S}]/u.exec(unit)?.[0];
        return (
          <mark key={index}>
            <VisibleText text={unit} />
            {foreign && (
              <small>U+{foreign.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}</small>
            )}
          </mark>
        );
      })}
    </bdo>
  );
}

/** Compares position by position unless a diff marks fewer characters: a diff may mark the wrong one of two equal neighbours. */
function differences(own: string[], other: string[]): boolean[] {
  const byPlace = own.map((each, index) => each !== other[index]);
  const byDiff = diffArrays(other, own)
    .filter(({ removed }) => !removed)
    .flatMap(({ added, value }) => value.map(() => added));
  const count = (marks: boolean[]): number => marks.filter(Boolean).length;
  return own.length === other.length && count(byPlace) <= count(byDiff) ? byPlace : byDiff;
}
