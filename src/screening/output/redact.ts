import type { Screened } from '../../store/conversations/conversation.js';
import type { Flag } from '../flag.js';
import { apiKeysIn } from './api-keys.js';
import { cardNumbersIn } from './card-numbers.js';
import { nationalIdsIn } from './national-ids.js';

const finders = { api_key: apiKeysIn, card_number: cardNumbersIn, national_id: nationalIdsIn };

const invisible = /\p{Default_Ignorable_Code_Point}/gu;

/** Replaces each secret by the name of its kind, and leaves every other character as it was. */
export function redact(text: string): Screened {
  const { plain, offsets } = plainView(text);
  const spans = Object.entries(finders)
    .flatMap(([name, find]) => find(plain).map((span) => ({ name, ...span })))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const flags = new Map<string, Flag>();
  let redacted = '';
  let copied = 0;
  for (const { name, reason, ...span } of spans) {
    const start = offsets[span.start] ?? 0;
    if (start >= copied) {
      redacted += `${text.slice(copied, start)}[redacted ${name.replace('_', ' ')}]`;
      if (!flags.has(name)) flags.set(name, { name, score: 1, reason });
    }
    copied = Math.max(copied, (offsets[span.end - 1] ?? 0) + 1);
  }
  return { flags: [...flags.values()], text: redacted + text.slice(copied) };
}

/** The text as a reader takes it, with the place in `text` of each of its characters. */
function plainView(text: string): { plain: string; offsets: number[] } {
  const aligned = text
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u2010-\u2013\u2212]/g, '-')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\\[nrt]/g, '\n\n')
    .replace(invisible, ({ length }) => '\0'.repeat(length));
  const offsets: number[] = [];
  for (let at = 0; at < aligned.length; at++) if (aligned[at] !== '\0') offsets.push(at);
  return { plain: aligned.replaceAll('\0', ''), offsets };
}
