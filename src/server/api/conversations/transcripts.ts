import { Injectable } from '@nestjs/common';
import type { MissingConversation } from '../../../core/decision/missing.js';
import {
  merged,
  nothingRecalled,
  type Recollection,
  type Sought,
} from '../../../core/provenance/provenance.js';
import { Transcript } from '../../../core/provenance/transcript.js';
import { maxConversationCharacters } from '../../../store/conversations/limits.js';
import { ConversationStore } from '../../../store/conversations/conversation-store.js';
import { WorkClock } from '../../../store/work-clock.js';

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

/** Answers what decisions ask about conversations. The database is the truth; the cache only saves reading it again. */
@Injectable()
export class Transcripts {
  /** Least recently used first. */
  readonly #cache = new Map<string, Cached>();

  constructor(
    private readonly conversations: ConversationStore,
    private readonly clock: WorkClock,
  ) {}

  /** Every message that any replica acknowledged before this call counts. */
  answer({ conversation, values }: MissingConversation): Promise<Recollection> {
    const cached = this.#use(conversation);
    const answer = cached.lastTurn.then(async () => {
      if (!(await this.#catchUp(conversation, cached))) return nothingRecalled(values);
      const { transcript } = cached;
      const answers = await mapInSlices(this.clock, questionsOf(values), (question) =>
        transcript.recollect(question),
      );
      return answers.length > 0 ? answers.reduce(merged) : transcript.recollect([]);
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
    const stored = await this.conversations.messagesFrom(conversation, cached.messages);
    if (!stored) {
      this.forget(conversation);
      return false;
    }
    if (stored.tainted) cached.transcript.taint();
    const further = stored.messages;
    await mapInSlices(this.clock, further, ({ ordinal, source, flags, readText }) => {
      const text = readText();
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
  clock: WorkClock,
  items: readonly Item[],
  map: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let sliceEndMs = performance.now() + sliceMs;
  for (const item of items) {
    if (performance.now() > sliceEndMs) {
      await clock.yield();
      sliceEndMs = performance.now() + sliceMs;
    }
    results.push(map(item));
  }
  return results;
}
