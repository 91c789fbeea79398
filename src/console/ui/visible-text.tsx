import type { JSX } from 'preact';

/** What draws nothing, passes for a space or reorders its neighbours. U+2800 is a blank Braille cell. */
const unseen = /((?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
/** Where a name or an address that does not fit may break: `payment.|create`, `alice@|example.com`. */
const joint = /(?<=\w[.@_])(?=[a-z]{4})/i;

/** Text from outside the console. Every character of it can be seen, and none affects the text around it. */
export function VisibleText({ text }: { text: string }): JSX.Element {
  return (
    <bdi class="visible-text" dir="ltr">
      {text
        .replaceAll('\r\n', '\n')
        .split(unseen)
        .map((part, index) =>
          index % 2 === 0 ? (
            part.split(joint).map((piece, place) => (place === 0 ? piece : [<wbr key={place} />, piece]))
          ) : (
            <span key={index} class="unseen" title="An invisible or direction-changing character">
              U+{part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}
            </span>
          ),
        )}
    </bdi>
  );
}
