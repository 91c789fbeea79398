/** Anthropic's Messages API. */
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { recordsOf, saidByModel, sourceOf, toolCallText, withFenceNotice } from './message-content.js';
import {
  isSet,
  labelOf,
  listOf,
  namedEvents,
  notAReply,
  numbersOf,
  objectOf,
  objectsIn,
  scalarsOf,
  showUnknown,
  stringOf,
  type Inbound,
  type ModelApi,
  type Outbound,
  type StreamEvent,
} from './model-api.js';

/** The types of tool that the client runs. Any other is the server's. */
const clientTool = /^(custom|(bash|text_editor|computer|memory)_\d+)$/;
/**
 * The server refuses a thinking block whose text has changed. So when screening changes one, its signature
 * also says where the original is recorded, and both are put back before the model gets the block again.
 */
const wrappedSignature = /^countersign:([^:]*):([^]*)$/;

interface Message {
  readonly content: readonly JsonObject[];
  readonly stop_reason: string;
  readonly stop_sequence: Json;
  readonly stop_details: object | null;
  readonly usage: Json;
}

export const anthropicMessages: ModelApi<Message> = {
  path: '/messages',
  headers: { 'anthropic-version': '2023-06-01', 'anthropic-beta': undefined },

  request(body, inbound) {
    const { system = null, tools } = body;
    const hasServerTool = objectsIn(tools).some(({ type }) => !clientTool.test(stringOf(type ?? 'custom')));
    if (hasServerTool || isSet(body.mcp_servers) || isSet(body.container)) inbound.taint();
    inbound.record(recordsOf({ content: system }, 'system'));
    const messages = listOf(body.messages, 'messages').map((message, index) =>
      readMessage(message, index, inbound),
    );
    // The notice comes with the tools, so that the first result does not change the prompt under a cache.
    const hasResults = messages.some(({ content }) => objectsIn(content).some(isToolResult));
    return { ...body, messages, ...((isSet(tools) || hasResults) && { system: withFenceNotice(system) }) };
  },

  reply(answer, body, outbound) {
    const { content: blocks, stop_details: details, stop_sequence: sequence = null, container } = answer;
    if (!isJsonArray(blocks) || !blocks.every(isJsonObject)) throw notAReply();
    if (!citesRequest(blocks)) outbound.taint();
    const refusals: string[] = [];
    const shown = joinTexts(blocks).flatMap((block) => {
      if (block.type !== 'text') return showBlock(block, outbound);
      const { text, isWithheld } = outbound.show(stringOf(block.text));
      if (isWithheld) refusals.push(text);
      return [{ type: 'text', text, citations: null }];
    });
    const [refusal] = refusals;
    const reason = labelOf(answer.stop_reason) ?? 'end_turn';
    // Tool calls pass, and a client runs them only if the reason says so.
    const isRefused = reason === 'refusal' || (refusal !== undefined && reason !== 'tool_use');
    const wantsJson = isSet(objectOf(body.output_config).format ?? body.output_format);
    const { category, explanation } = objectOf(details);
    const explained = refusal ?? outbound.show(stringOf(explanation)).text;
    return {
      ...scalarsOf(answer, 'id', 'model'),
      ...(isJsonObject(container) && { container: scalarsOf(container, 'id', 'expires_at') }),
      type: 'message',
      role: 'assistant',
      // A client that asked for JSON parses every text block.
      content: wantsJson && refusal !== undefined ? shown.filter(({ type }) => type !== 'text') : shown,
      stop_reason: isRefused ? 'refusal' : reason,
      stop_sequence:
        isJsonArray(body.stop_sequences) && body.stop_sequences.includes(sequence) ? sequence : null,
      stop_details: isRefused
        ? { type: 'refusal', category: labelOf(category) ?? null, explanation: explained || null }
        : null,
      usage: numbersOf(answer.usage) ?? {},
    };
  },

  events({ content, stop_reason, stop_sequence, stop_details, ...head }) {
    return namedEvents([
      { type: 'message_start', message: { ...head, content: [], stop_reason: null, stop_sequence: null } },
      ...content.flatMap((block, index) => eventsOf(block).map((event) => ({ ...event, index }))),
      { type: 'message_delta', delta: { stop_reason, stop_sequence, stop_details }, usage: head.usage },
      { type: 'message_stop' },
    ]);
  },
};

function isToolResult({ type }: JsonObject): boolean {
  return type === 'tool_result';
}

/** Tool results come in a `user` message, and must not count as the user's words. */
function readMessage(message: JsonObject, index: number, inbound: Inbound): JsonObject {
  const source = sourceOf(message, `messages[${index}]`);
  if (!isJsonArray(message.content) || source === 'tool') {
    inbound.record(recordsOf(message, source), index);
    return source === 'tool' ? { ...message, content: inbound.fence(message.content ?? null) } : message;
  }
  const blocks = objectsIn(message.content).flatMap((block) => withOriginalThinking(block, inbound));
  for (const block of blocks) {
    if (isToolResult(block)) inbound.record(recordsOf(block, 'tool'), index);
    else if (source !== 'model' || block.type === 'redacted_thinking') continue;
    else if (block.type === 'thinking') inbound.record(saidByModel(stringOf(block.thinking)), index);
    else if (block.type === 'tool_use') inbound.record(saidByModel(toolCallText(block)), index);
    else inbound.record(recordsOf({ content: [block] }, source), index);
  }
  if (source !== 'model')
    inbound.record(
      recordsOf({ ...message, content: blocks.filter((block) => !isToolResult(block)) }, source),
      index,
    );
  const content = blocks.map((block) =>
    isToolResult(block) && block.content !== undefined
      ? { ...block, content: inbound.fence(block.content) }
      : block,
  );
  return { ...message, content };
}

/** A changed block of another conversation cannot be restored, so it is left out. */
function withOriginalThinking(block: JsonObject, inbound: Inbound): JsonObject[] {
  const [, reference, signature = ''] = wrappedSignature.exec(stringOf(block.signature)) ?? [];
  if (block.type !== 'thinking' || reference === undefined) return [block];
  const thinking = inbound.recall(reference);
  return thinking === undefined ? [] : [{ ...block, thinking, signature }];
}

/** Every citation is of a document or a search result that the request held. */
function citesRequest(blocks: readonly JsonObject[]): boolean {
  return blocks.every(({ citations }) =>
    objectsIn(citations).every(({ type }) =>
      /^(char|page|content_block|search_result)_location$/.test(stringOf(type)),
    ),
  );
}

/** The server cuts a text at each citation. Clients join the pieces, so they are screened as one. */
function joinTexts(blocks: readonly JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const block of blocks) {
    const before = block.type === 'text' && joined.at(-1)?.type === 'text' ? joined.pop() : undefined;
    joined.push(before ? { type: 'text', text: stringOf(before.text) + stringOf(block.text) } : block);
  }
  return joined;
}

function showBlock(block: JsonObject, outbound: Outbound): JsonObject[] {
  if (block.type === 'redacted_thinking') return [scalarsOf(block, 'type', 'data')];
  if (block.type === 'thinking') {
    const [said, signature] = [stringOf(block.thinking), stringOf(block.signature)];
    const { text, reference } = outbound.show(said);
    return [
      {
        type: 'thinking',
        thinking: text,
        signature: text === said ? signature : `countersign:${reference}:${signature}`,
      },
    ];
  }
  if (block.type !== 'tool_use') return showUnknown(block, outbound);
  outbound.show(toolCallText(block));
  return [block];
}

function eventsOf(block: JsonObject): StreamEvent[] {
  const streamed = (emptied: object, ...deltas: object[]): StreamEvent[] => [
    { type: 'content_block_start', content_block: { ...block, ...emptied } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', delta })),
    { type: 'content_block_stop' },
  ];
  const { type, text, thinking, signature, input } = block;
  if (type === 'text') return streamed({ text: '' }, { type: 'text_delta', text });
  if (type === 'thinking')
    return streamed(
      { thinking: '', signature: '' },
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature },
    );
  if (type !== 'tool_use' && type !== 'server_tool_use') return streamed({});
  return streamed({ input: {} }, { type: 'input_json_delta', partial_json: stringifyJson(input) });
}
