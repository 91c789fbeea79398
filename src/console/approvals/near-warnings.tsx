import { diffArrays } from 'diff';
import type { JSX } from 'preact';
import { Notice } from '../ui/notice.js';
import { VisibleText } from '../ui/visible-text.js';
import type { ApprovalRequest } from './approval-request.js';
import { valueAt } from './value-at.js';

const looks = {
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
        const { what, label } = looks[near.origin];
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

/** Place by place where that marks no more, since a diff may mark the wrong one of two equal neighbours. */
function differences(own: string[], other: string[]): boolean[] {
  const byPlace = own.map((each, index) => each !== other[index]);
  const byDiff = diffArrays(other, own)
    .filter(({ removed }) => !removed)
    .flatMap(({ added, value }) => value.map(() => added));
  const count = (marks: boolean[]): number => marks.filter(Boolean).length;
  return own.length === other.length && count(byPlace) <= count(byDiff) ? byPlace : byDiff;
}
