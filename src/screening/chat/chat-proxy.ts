import assert from 'node:assert';
import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import type { Message, RaisedFlag } from '../../store/conversations/conversation.js';
import { maxConversationCharacters, maxConversationMessages } from '../../store/conversations/limits.js';
import { Recorder, conversationFull } from '../../server/api/conversations/recorder.js';
import type { Identity } from '../../core/decision/actor.js';
import { isJsonObject, type JsonObject } from '../../core/values/json.js';
import { followedBy, type PostedMessage } from '../../server/api/conversations/message-screen.js';
import { PublicAddress } from '../../server/api/mcp/public-address.js';
import { ChatOptions } from './chat-options.js';
import { HistoryRecorder, type RecordedMessage } from './history-recorder.js';
import { mapTexts } from './message-content.js';
import { notAReply, type ModelApi, type Outbound, type Shown } from './model-api.js';
import { ModelClient } from './model-client.js';
import { fenceToolResult } from './tool-result.js';
import { WorkClock } from '../../store/work-clock.js';

/** The reply is fetched whole, and log probabilities would spell out what redaction removed. */
const notForwarded = ['stream', 'stream_options', 'logprobs', 'top_logprobs'];

/** Stands in for text that the model's own server gave it, and that no message holds. */
const retrievedText: Message = {
  source: 'document',
  text: "[text that the model's server retrieved]",
  unreadable: true,
};

/** Raised on one of the request's messages, on one of the reply's choices, or with neither on the system prompt. */
type PlacedFlag = RaisedFlag & { readonly message?: number; readonly choice?: number };

export interface Exchange {
  readonly api: ModelApi;
  readonly orchestrator: Identity;
  /** The conversation's. */
  readonly id: string;
  readonly body: JsonObject;
  readonly headers: IncomingHttpHeaders;
  readonly hungUp: AbortSignal;
}

interface ModelRequest {
  readonly history: readonly { readonly index: number | undefined; readonly message: PostedMessage }[];
  readonly forwarded: JsonObject;
  readonly retrieves: boolean;
}

export interface ScreenedReply {
  readonly reply: object;
  readonly flags: readonly PlacedFlag[];
}

/** The model sees nothing that is not yet recorded, and neither does the client. */
@Injectable()
export class ChatProxy {
  constructor(
    private readonly model: ModelClient,
    private readonly histories: HistoryRecorder,
    private readonly recorder: Recorder,
    private readonly address: PublicAddress,
    private readonly options: ChatOptions,
    private readonly clock: WorkClock,
  ) {}

  async complete(exchange: Exchange): Promise<ScreenedReply> {
    const { api, orchestrator, id, headers, hungUp } = exchange;
    const target = await this.model.target(api, headers);
    await this.recorder.workForUser(orchestrator, id);
    const recorded = await this.histories.read(orchestrator, id);
    const { history, forwarded, retrieves } = this.#read(exchange, recorded);
    const messages = history.map(({ message }) => message);
    const raised = await this.histories.record(orchestrator, id, messages, recorded);
    const flags: PlacedFlag[] = history.flatMap(({ index }, at) =>
      (raised[at] ?? []).map((flag) => ({ message: index, ...flag })),
    );
    // Before the model is asked: a server's own tool may propose something before any reply comes.
    if (retrieves) flags.push(...(await this.#taint(exchange, recorded)));
    const said = followedBy(() => Promise.resolve([]), messages);
    const answer = await this.clock.keep(this.model.complete(target, forwarded, said, hungUp));
    if (!isJsonObject(answer)) throw notAReply();

    const write = (outbound: Outbound): object => api.reply(answer, exchange.body, outbound);
    const { texts, showsRetrieval } = wordsOf(write);
    if (showsRetrieval && !retrieves) flags.push(...(await this.#taint(exchange, recorded)));
    const posted = texts.map(({ text }) => ({ source: 'model' as const, text }));
    const { screened, messages: count } = await this.recorder.add(orchestrator, id, posted, undefined);
    const shown = new Map<string, Shown>([['', asSaid('')]]);
    for (const [at, { text: original, choice }] of texts.entries()) {
      assert(screened[at], 'Every message that is recorded is screened.');
      const { text, flags: own } = screened[at];
      const isWithheld = text !== original && text === this.options.refusal;
      shown.set(original, { text, isWithheld, reference: `${id}/${count - texts.length + at}` });
      flags.push(...own.map((flag) => ({ choice, ...flag })));
    }
    const show = (text: string): Shown => shown.get(text) ?? assert.fail('A reply says the same both times.');
    return { reply: write({ show, taint: () => undefined }), flags };
  }

  #read({ api, id, body }: Exchange, recorded: readonly RecordedMessage[]): ModelRequest {
    const history: ModelRequest['history'][number][] = [];
    let characters = 0;
    let retrieves = false;
    const sent = api.request(body, {
      record(messages, index) {
        for (const message of messages) {
          characters += message.text.length;
          if (
            history.push({ index, message }) > maxConversationMessages ||
            characters > maxConversationCharacters
          )
            throw conversationFull();
        }
      },
      taint() {
        retrieves = true;
      },
      fence: (content) => mapTexts(content, (text) => fenceToolResult(text, this.address.approvalUrl(''))),
      recall(reference) {
        const [conversation, at] = reference.split('/');
        const message = conversation === id ? recorded[Number(at)] : undefined;
        return message?.source === 'model' ? message.text : undefined;
      },
    });
    const forwarded = Object.fromEntries(
      Object.entries(sent).filter(([name]) => !notForwarded.includes(name)),
    );
    return { history, forwarded, retrieves };
  }

  /** Once is enough, since neither a taint nor a flag is ever lifted. */
  async #taint({ orchestrator, id }: Exchange, recorded: readonly RecordedMessage[]): Promise<PlacedFlag[]> {
    const earlier = recorded.find(
      ({ source, text, flags }) =>
        source === 'document' &&
        text === retrievedText.text &&
        flags.some(({ name }) => name === 'screening_failed'),
    );
    const stored =
      earlier ?? (await this.recorder.add(orchestrator, id, [retrievedText], undefined)).screened[0];
    return stored?.flags.map((flag) => ({ choice: 0, ...flag })) ?? [];
  }
}

/** Writes a reply that is thrown away, to learn what is in it. */
function wordsOf(write: (outbound: Outbound) => object): {
  texts: { text: string; choice: number }[];
  showsRetrieval: boolean;
} {
  const found = { texts: [] as { text: string; choice: number }[], showsRetrieval: false };
  write({
    show(text, choice = 0) {
      if (text !== '') found.texts.push({ text, choice });
      return asSaid(text);
    },
    taint() {
      found.showsRetrieval = true;
    },
  });
  return found;
}

function asSaid(text: string): Shown {
  return { text, isWithheld: false, reference: '' };
}
