import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Button } from './button.js';
import { VisibleText } from './visible-text.js';

const maxFoldedCharacters = 1500;

/** Text that may be long. What a person approves must not be folded. */
export function FoldedText({ text }: { text: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? text : text.slice(0, maxFoldedCharacters).replace(/\p{Cs}$/u, '');
  // The page is drawn again every time that it looks for news.
  const view = useMemo(() => <VisibleText text={shown} />, [shown]);
  return (
    <>
      {view}
      {text.length > maxFoldedCharacters && (
        <div class="folded-more">
          <Button
            onClick={() => {
              setWhole(!isWhole);
            }}
          >
            {isWhole ? 'Show less' : `Show all ${text.length.toLocaleString()} characters`}
          </Button>
        </div>
      )}
    </>
  );
}
