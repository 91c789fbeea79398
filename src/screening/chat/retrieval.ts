import type { Message } from '../../store/conversations/conversation.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';

/** The first of each list is OpenAI's. The others belong to compatible servers. */
const askingFields = [
  'web_search_options',
  'search_parameters',
  'enable_search',
  'data_sources',
  'documents',
  'plugins',
];
const tellingFields = ['annotations', 'citations', 'search_results', 'executed_tools'];

/** Stands in for outside text that the model's own server gave it, and that no message holds. */
export const retrievedText: Message = {
  source: 'document',
  text: "[text that the model's server retrieved]",
  unreadable: true,
};

/** The client runs functions and custom tools, and sends their results. Any other tool is the server's. */
export function asksForRetrieval(request: JsonObject): boolean {
  const tools = isJsonArray(request.tools) ? request.tools.filter(isJsonObject) : [];
  return (
    askingFields.some((name) => isSet(request[name])) ||
    tools.some(({ type = 'function' }) => type !== 'function' && type !== 'custom')
  );
}

/** Some models search without being asked. */
export function showsRetrieval(answer: Json): boolean {
  if (!isJsonObject(answer)) return false;
  const choices = isJsonArray(answer.choices) ? answer.choices.filter(isJsonObject) : [];
  return [answer, ...choices.map(({ message }) => message)].some(
    (part) => isJsonObject(part) && tellingFields.some((name) => isSet(part[name])),
  );
}

function isSet(json: Json | undefined): boolean {
  return isJsonArray(json) ? json.length > 0 : Boolean(json);
}
