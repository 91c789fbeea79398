import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { MissingConversation } from '../../../core/decision/missing.js';
import {
  merged,
  nothingRecalled,
  type Recollection,
  type Sought,
} from '../../../core/provenance/provenance.js';
import { Transcript, type Source } from '../../../core/provenance/transcript.js';
import { Database } from '../../../store/postgres/database.js';
import { Keyring } from '../../../store/keys/keyring.js';
import { openText } from './conversation-rows.js';
import { maxConversationCharacters } from './limits.js';
import type { StoredFlag } from './message-format.js';

const capacityCharacters = 4 * maxConversationCharacters;
const capacityConversations = 2000;
const maxIdleMs = 5 * 60_000;
/** After working this long, it lets other requests run. */
const sliceMs = 5;
/** A transcript bounds its search for near matches by the question. */
const valuesPerQuestion = 100;

interface Cached {
  readonly transcript: Transcript;
  messages: number;
  characters: number;
  usedAtMs: number;
  /** Its inquiries take turns, so that each sees the transcript as of one moment. */
  lastTurn: Promise<unknown>;
}

/** An open conversation with no further message gives one row of nulls. */
type MessageRow = { tainted: boolean } & (
  { ordinal: number; source: Source; flags: StoredFlag[]; sealed: string } | { sealed: null }
);

/** Answers what decisions ask about conversations. The database is the truth; the cache only saves reading it again. */
@Injectable()
export class Transcripts {
  /** Least recently used first. */
  readonly #cache = new Map<string, Cached>();

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Every message that any replica acknowledged before this call counts. */
  answer({ conversation, values }: MissingConversation): Promise<Recollection> {
    const cached = this.#use(conversation);
    const answer = cached.lastTurn.then(async () => {
      if (!(await this.#catchUp(conversation, cached))) return nothingRecalled(values);
      const { transcript } = cached;
      const answers = await mapInSlices(questionsOf(values), (question) => transcript.recollect(question));
      return answers.reduce(merged, transcript.recollect([]));
    });
    cached.lastTurn = answer.catch(() => undefined);
    return answer;
  }

  forget(conversation: string): void {
    this.#cache.delete(conversation);
  }

  /** Also takes out of memory the text of conversations that have ended unnoticed. */
  forgetIdle(): void {
    for (const [conversation, { usedAtMs }] of this.#cache) {
      if (performance.now() - usedAtMs < maxIdleMs) return;
      this.forget(conversation);
    }
  }

  #use(conversation: string): Cached {
    const cached = this.#cache.get(conversation) ?? {
      transcript: new Transcript(),
      messages: 0,
      characters: 0,
      usedAtMs: 0,
      lastTurn: Promise.resolve(),
    };
    cached.usedAtMs = performance.now();
    this.#cache.delete(conversation);
    this.#cache.set(conversation, cached);
    return cached;
  }

  /** False if the conversation has ended. */
  async #catchUp(conversation: string, cached: Cached): Promise<boolean> {
    const { rows } = await this.database.lookupPool.query<MessageRow>(
      `SELECT c.tainted, m.ordinal, m.source, m.flags, m.sealed
       FROM conversations c LEFT JOIN conversation_messages m ON m.conversation = c.id AND m.ordinal >= $2
       WHERE c.id = $1 AND c.expires_at > now() AND c.sealed IS NOT NULL ORDER BY m.ordinal`,
      [conversation, cached.messages],
    );
    if (rows.length === 0) {
      this.forget(conversation);
      return false;
    }
    if (rows[0]?.tainted) cached.transcript.taint();
    const further = rows.filter((row) => row.sealed !== null);
    await mapInSlices(further, ({ ordinal, source, flags, sealed }) => {
      const text = openText(this.keyring, { conversation, ordinal, source }, sealed);
      cached.transcript.add({ source, text, flags: flags.map(({ name }) => name) });
      cached.messages = ordinal + 1;
      cached.characters += text.length;
    });
    if (further.length > 0 || this.#cache.size > capacityConversations) this.#makeRoom();
    return true;
  }

  #makeRoom(): void {
    let used = 0;
    for (const { characters } of this.#cache.values()) used += characters;
    for (const [conversation, { characters }] of this.#cache) {
      if (used <= capacityCharacters && this.#cache.size <= capacityConversations) return;
      this.forget(conversation);
      used -= characters;
    }
  }
}

function questionsOf(values: readonly Sought[]): Sought[][] {
  return Array.from({ length: Math.ceil(values.length / valuesPerQuestion) }, (_, index) =>
    values.slice(index * valuesPerQuestion, (index + 1) * valuesPerQuestion),
  );
}

async function mapInSlices<Item, Result>(
  items: readonly Item[],
  map: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let sliceEndMs = performance.now() + sliceMs;
  for (const item of items) {
    if (performance.now() > sliceEndMs) {
      await nextTurn();
      sliceEndMs = performance.now() + sliceMs;
    }
    results.push(map(item));
  }
  return results;
}
