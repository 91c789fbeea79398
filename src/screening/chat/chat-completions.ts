/** OpenAI's Chat Completions API, which many other servers speak too. */
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import {
  recordsOf,
  saidByModel,
  sourceOf,
  textOf,
  toolCallText,
  withFenceNotice,
} from './message-content.js';
import {
  invalid,
  isSet,
  labelOf,
  listOf,
  notAReply,
  numbersOf,
  objectOf,
  objectsIn,
  scalarsOf,
  type ModelApi,
  type Outbound,
} from './model-api.js';

/** Not OpenAI's, but common among compatible servers. */
const reasoningFields = ['reasoning_content', 'reasoning'];
/** Signs of a search by the model's server. The first of each list is OpenAI's, and the others are of compatible servers. */
const askingFields = [
  'web_search_options',
  'search_parameters',
  'enable_search',
  'data_sources',
  'documents',
  'plugins',
];
const tellingFields = ['annotations', 'citations', 'search_results', 'executed_tools'];

interface Completion {
  readonly choices: readonly {
    readonly index: number;
    readonly message: JsonObject;
    readonly finish_reason: string;
  }[];
  readonly usage: Json | undefined;
}

export const chatCompletions: ModelApi<Completion> = {
  path: '/chat/completions',
  headers: { 'openai-beta': undefined },

  request(body, inbound) {
    if (isJsonArray(body.modalities) && body.modalities.some((modality) => modality !== 'text'))
      throw invalid('"modalities" may list only "text", since no other reply can be screened.');
    // The client runs functions and custom tools, and sends their results. Any other tool is the server's.
    const hasServerTool = objectsIn(body.tools).some(
      ({ type = 'function' }) => type !== 'function' && type !== 'custom',
    );
    if (hasServerTool || askingFields.some((name) => isSet(body[name]))) inbound.taint();

    const messages = listOf(body.messages, 'messages').map((message, index) => {
      const source = sourceOf(message, `messages[${index}]`);
      if (source === 'model') {
        const refusal = textOf(message.refusal);
        inbound.record(saidByModel(...reasoningFields.map((field) => textOf(message[field]))), index);
        inbound.record(recordsOf(message, source), index);
        // A withheld reply has the refusal in both fields.
        inbound.record(
          saidByModel(refusal === message.content ? '' : refusal, ...toolCallsIn(message)),
          index,
        );
      } else inbound.record(recordsOf(message, source), index);
      const { content } = message;
      return source === 'tool' && content !== undefined
        ? { ...message, content: inbound.fence(content) }
        : message;
    });
    if (messages.some(({ role }) => role === 'tool' || role === 'function')) {
      // Many servers take only one system message, and only at the start, so the notice joins that one.
      const hasPrompt = messages[0]?.role === 'system' || messages[0]?.role === 'developer';
      const prompt = hasPrompt ? messages.shift() : undefined;
      messages.unshift({ role: 'system', ...prompt, content: withFenceNotice(prompt?.content) });
    }
    return { ...body, messages };
  },

  reply(answer, body, outbound) {
    if (!isJsonArray(answer.choices) || answer.choices.length === 0) throw notAReply();
    const wantsJson = (objectOf(body.response_format).type ?? 'text') !== 'text';
    const choices = answer.choices.map((choice, index) => {
      const { message, finish_reason: reason } = objectOf(choice);
      if (!isJsonObject(message)) throw notAReply();
      // Some models search without being asked.
      if (tellingFields.some((name) => isSet(answer[name]) || isSet(message[name]))) outbound.taint();
      const shown = showMessage(message, wantsJson, (said) => outbound.show(said, index));
      return { index, message: shown, logprobs: null, finish_reason: labelOf(reason) ?? 'stop' };
    });
    const head = scalarsOf(answer, 'id', 'created', 'model', 'system_fingerprint', 'service_tier');
    return { ...head, object: 'chat.completion', choices, usage: numbersOf(answer.usage) };
  },

  events({ choices, usage, countersign, ...head }, body) {
    const withUsage = objectOf(body.stream_options).include_usage === true;
    const steps = choices.flatMap(({ index, message, finish_reason }) => {
      const calls =
        message.tool_calls && objectsIn(message.tool_calls).map((call, at) => ({ ...call, index: at }));
      return [
        { index, delta: { ...message, tool_calls: calls }, logprobs: null, finish_reason: null },
        { index, delta: {}, logprobs: null, finish_reason },
      ];
    });
    const chunks = [
      ...steps.map((step, at) => ({
        choices: [step],
        ...(withUsage && { usage: null }),
        ...(at === 0 && { countersign }),
      })),
      ...(withUsage && usage !== undefined ? [{ choices: [], usage }] : []),
    ];
    const events = chunks.map((chunk) =>
      stringifyJson({ ...head, object: 'chat.completion.chunk', ...chunk }),
    );
    return [...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
  },
};

function showMessage(message: JsonObject, wantsJson: boolean, show: Outbound['show']): JsonObject {
  const { tool_calls: calls, function_call: single, content } = message;
  if (isJsonArray(calls) && !calls.every(isJsonObject)) throw notAReply();
  const shown: Record<string, Json> = {
    role: 'assistant',
    content: content === '' ? '' : null,
    refusal: null,
  };
  for (const field of [...reasoningFields, 'content', 'refusal']) {
    const said = textOf(message[field]);
    if (said === '') continue;
    const { text, isWithheld } = show(said);
    // Most chats show only `content`, so it has the refusal too unless the client will parse it.
    if (field === 'content' && isWithheld)
      Object.assign(shown, { content: wantsJson ? null : text, refusal: text });
    else shown[field] = text;
  }
  for (const call of toolCallsIn(message)) show(call);
  return {
    ...shown,
    ...(isJsonArray(calls) && { tool_calls: calls }),
    ...(isJsonObject(single) && { function_call: single }),
  };
}

function toolCallsIn({ tool_calls: calls, function_call: single = null }: JsonObject): string[] {
  return [...objectsIn(calls), ...objectsIn([single])].map((call) => {
    const called = call.function ?? call.custom;
    return toolCallText(isJsonObject(called) ? called : call);
  });
}
