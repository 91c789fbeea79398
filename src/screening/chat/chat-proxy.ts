import assert from 'node:assert';
import { Injectable } from '@nestjs/common';
import type { RaisedFlag } from '../../store/conversations/conversation.js';
import { Recorder } from '../../server/api/conversations/recorder.js';
import type { Identity } from '../../core/decision/actor.js';
import { followedBy } from '../../server/api/conversations/message-screen.js';
import { readCompletion, type Completion, type UnscreenedChoice } from './completion.js';
import { HistoryRecorder } from './history-recorder.js';
import { ModelClient } from './model-client.js';
import type { ChatRequest } from './read-request.js';
import { retrievedText, showsRetrieval } from './retrieval.js';

/** Raised on one of the request's messages, or on one of the reply's choices. */
type PlacedFlag = RaisedFlag & ({ readonly message: number } | { readonly choice: number });

export interface ScreenedCompletion extends Completion {
  readonly flags: readonly PlacedFlag[];
}

/** The model sees nothing that is not yet recorded, and neither does the client. */
@Injectable()
export class ChatProxy {
  constructor(
    private readonly model: ModelClient,
    private readonly histories: HistoryRecorder,
    private readonly recorder: Recorder,
  ) {}

  async complete(
    orchestrator: Identity,
    id: string,
    request: ChatRequest,
    hungUp: AbortSignal,
  ): Promise<ScreenedCompletion> {
    const target = await this.model.target();
    const messages = request.history.map(({ message }) => message);
    const raised = await this.histories.record(orchestrator, id, messages);
    const flags: PlacedFlag[] = request.history.flatMap(({ index }, at) =>
      (raised[at] ?? []).map((flag) => ({ message: index, ...flag })),
    );
    const history = followedBy(() => Promise.resolve([]), messages);
    const answer = await this.model.complete(target, request.forwarded, history, hungUp);
    const completion = readCompletion(answer);
    if (request.retrieves || showsRetrieval(answer)) {
      const { screened } = await this.recorder.add(orchestrator, id, [retrievedText], undefined);
      flags.push(...screened.flatMap((each) => each.flags.map((flag) => ({ choice: 0, ...flag }))));
    }
    const reply = await this.#screen(orchestrator, id, completion);
    return { ...reply, flags: [...flags, ...reply.flags] };
  }

  async #screen(
    orchestrator: Identity,
    id: string,
    reply: Completion<UnscreenedChoice>,
  ): Promise<ScreenedCompletion> {
    const said = reply.choices.flatMap(({ texts }) =>
      texts.map(({ text }) => ({ source: 'model' as const, text })),
    );
    const results = (await this.recorder.add(orchestrator, id, said, undefined)).screened.values();
    const flags: PlacedFlag[] = [];
    const choices = reply.choices.map(({ texts, message, finishReason }, choice) => {
      const words: Record<string, string> = {};
      for (const { field } of texts) {
        const { value: screened } = results.next();
        assert(screened, 'Every message that is recorded is screened.');
        if (field !== undefined) words[field] = screened.text;
        flags.push(...screened.flags.map((flag) => ({ choice, ...flag })));
      }
      return { message: { ...message, ...words }, finishReason };
    });
    return { ...reply, choices, flags };
  }
}
