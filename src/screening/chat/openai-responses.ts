/** OpenAI's Responses API. */
import { isJsonArray, isJsonObject, type JsonObject } from '../../core/values/json.js';
import {
  recordsOf,
  saidByModel,
  sourceOf,
  standInFor,
  textOf,
  toolCallText,
  withFenceNotice,
} from './message-content.js';
import {
  invalid,
  isSet,
  labelOf,
  listOf,
  namedEvents,
  notAReply,
  numbersOf,
  objectsIn,
  scalarsOf,
  showUnknown,
  stringOf,
  type Inbound,
  type ModelApi,
  type Outbound,
  type StreamEvent,
} from './model-api.js';

/** Each names text that the server keeps. */
const storedFields = ['previous_response_id', 'conversation', 'prompt'];
const clientTools = ['function', 'custom', 'computer', 'computer_use_preview', 'local_shell', 'apply_patch'];
const clientCalls = [
  'function_call',
  'custom_tool_call',
  'computer_call',
  'local_shell_call',
  'apply_patch_call',
];
const clientResults = clientCalls.map((type) => `${type}_output`);
/** A response repeats these. They are taken from the request, so that no stored prompt shows through them. */
const echoedFields = [
  'instructions',
  'max_output_tokens',
  'metadata',
  'parallel_tool_calls',
  'previous_response_id',
  'reasoning',
  'temperature',
  'text',
  'tool_choice',
  'tools',
  'top_p',
];

interface Response {
  readonly status: string;
  readonly output: readonly JsonObject[];
}

export const openAiResponses: ModelApi<Response> = {
  path: '/responses',
  headers: { 'openai-beta': undefined },

  request(body, inbound) {
    const { instructions = null, input = [], tools } = body;
    if (body.background)
      throw invalid('"background" cannot be used, since the reply would not pass through here.');
    const isStored = storedFields.some((name) => isSet(body[name]));
    if (isStored || !objectsIn(tools).every(isClientTool)) inbound.taint();
    if (instructions !== null && typeof instructions !== 'string')
      throw invalid('"instructions" must be a string.');
    inbound.record(recordsOf({ content: instructions }, 'system'));

    const given = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    const items = (isStored && !isSet(given) ? [] : listOf(given, 'input')).map((item, index) =>
      readItem(item, index, inbound),
    );
    const sent = isJsonArray(body.input) ? { ...body, input: items } : body;
    if (!isSet(tools) && !items.some(({ type }) => clientResults.includes(stringOf(type)))) return sent;
    // Instructions of our own could take the place of a stored prompt's.
    return body.prompt && instructions === null
      ? { ...body, input: [{ role: 'developer', content: withFenceNotice(null) }, ...items] }
      : { ...sent, instructions: withFenceNotice(instructions) };
  },

  reply(answer, body, outbound) {
    const { output, error, incomplete_details: incomplete, conversation } = answer;
    if (!isJsonArray(output) || !output.every(isJsonObject)) throw notAReply();
    return {
      parallel_tool_calls: true,
      tool_choice: 'auto',
      tools: [],
      ...Object.fromEntries(Object.entries(body).filter(([name]) => echoedFields.includes(name))),
      ...scalarsOf(answer, 'id', 'created_at', 'completed_at', 'model', 'service_tier', 'store'),
      ...(isJsonObject(conversation) && { conversation: scalarsOf(conversation, 'id') }),
      object: 'response',
      status: labelOf(answer.status) ?? 'completed',
      output: output.flatMap((item) => showItem(item, outbound)),
      error: isJsonObject(error)
        ? { code: labelOf(error.code), message: outbound.show(stringOf(error.message)).text }
        : null,
      incomplete_details: isJsonObject(incomplete) ? { reason: labelOf(incomplete.reason) } : null,
      usage: numbersOf(answer.usage),
    };
  },

  events(response) {
    const started = {
      ...response,
      status: 'in_progress',
      output: [],
      error: null,
      incomplete_details: null,
      usage: null,
    };
    const end = ['failed', 'incomplete'].includes(response.status) ? response.status : 'completed';
    const events = [
      { type: 'response.created', response: started },
      { type: 'response.in_progress', response: started },
      ...response.output.flatMap((item, at) =>
        eventsOf(item).map((event) => ({ ...event, output_index: at })),
      ),
      { type: `response.${end}`, response },
    ];
    return namedEvents(events.map((event, at) => ({ ...event, sequence_number: at })));
  },
};

function isClientTool({ type, tools }: JsonObject): boolean {
  return type === 'namespace' ? objectsIn(tools).every(isClientTool) : clientTools.includes(stringOf(type));
}

function readItem(item: JsonObject, index: number, inbound: Inbound): JsonObject {
  // With neither a type nor a role, an id refers to an item that the server keeps.
  const type = stringOf(item.type ?? (item.role === undefined && item.id ? 'item_reference' : 'message'));
  const { output = null } = item;
  if (clientResults.includes(type)) {
    inbound.record(recordsOf({ content: output }, 'tool'), index);
    return output === null ? item : { ...item, output: inbound.fence(output) };
  }
  if (type === 'message') {
    const source = sourceOf(item, `input[${index}]`);
    inbound.record(recordsOf(item, source), index);
    if (source === 'tool') return { ...item, content: inbound.fence(item.content ?? null) };
  } else if (type === 'reasoning') {
    const parts = [...objectsIn(item.summary), ...objectsIn(item.content)];
    inbound.record(saidByModel(...parts.map(({ text }) => stringOf(text))), index);
  } else
    inbound.record(clientCalls.includes(type) ? saidByModel(toolCallText(item)) : [standInFor(item)], index);
  return item;
}

function showItem(item: JsonObject, outbound: Outbound): JsonObject[] {
  const head = scalarsOf(item, 'type', 'id', 'status', 'phase');
  if (item.type === 'message')
    return [{ ...head, role: 'assistant', content: showParts(objectsIn(item.content), outbound) }];
  if (item.type === 'reasoning') {
    const show = (parts: JsonObject[], type: string): JsonObject[] =>
      parts.map(({ text }) => ({ type, text: outbound.show(stringOf(text)).text }));
    const summary = show(objectsIn(item.summary), 'summary_text');
    const content = show(objectsIn(item.content), 'reasoning_text');
    return [
      { ...head, ...scalarsOf(item, 'encrypted_content'), summary, ...(content.length > 0 && { content }) },
    ];
  }
  if (!clientCalls.includes(stringOf(item.type))) return showUnknown(item, outbound);
  outbound.show(toolCallText(item));
  return [item];
}

/** Clients join a message's parts, so they are screened as one text. */
function showParts(parts: readonly JsonObject[], outbound: Outbound): JsonObject[] {
  const isRefusal = ({ type }: JsonObject): boolean => type === 'refusal';
  if (parts.some((part) => isSet(part.annotations) || !(part.type === 'output_text' || isRefusal(part))))
    outbound.taint();
  if (parts.length === 0) return [];
  const { text, isWithheld } = outbound.show(textOf(parts, ''));
  return isWithheld || parts.some(isRefusal)
    ? [{ type: 'refusal', refusal: text }]
    : [{ type: 'output_text', text, annotations: [], logprobs: [] }];
}

/** An item is added empty, and each of its texts follows in one delta. */
function eventsOf(item: JsonObject): StreamEvent[] {
  const emptied: Record<string, unknown> = { ...item };
  const events: StreamEvent[] = [];
  const add = (type: string, members: object): number =>
    events.push({ type: `response.${type}`, item_id: item.id, ...members });
  function addText(type: string, from: JsonObject, field: string, place: object): void {
    add(`${type}.delta`, { ...place, delta: from[field] });
    add(`${type}.done`, { ...place, [field]: from[field] });
  }
  function addParts(list: string, type: string): void {
    for (const [at, part] of objectsIn(item[list]).entries()) {
      const place = { [`${list}_index`]: at };
      const field = part.type === 'refusal' ? 'refusal' : 'text';
      emptied[list] = [];
      add(`${type}.added`, { ...place, part: { ...part, [field]: '' } });
      addText(list === 'summary' ? 'reasoning_summary_text' : stringOf(part.type), part, field, {
        ...place,
        logprobs: part.logprobs,
      });
      add(`${type}.done`, { ...place, part });
    }
  }

  if (item.type === 'message' || item.type === 'reasoning') {
    addParts('summary', 'reasoning_summary_part');
    addParts('content', 'content_part');
  } else if (item.type === 'function_call' || item.type === 'custom_tool_call') {
    const field = item.type === 'function_call' ? 'arguments' : 'input';
    emptied[field] = '';
    addText(`${item.type}_${field}`, item, field, { name: item.name });
  }
  return [
    { type: 'response.output_item.added', item: emptied },
    ...events,
    { type: 'response.output_item.done', item },
  ];
}
