import { CountersignError } from '../../core/error.js';
import { fence, unfence } from '../../core/fence/fence.js';
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../core/values/json.js';
import { parseJson } from '../../core/values/parse.js';
import { stringifyJson } from '../../core/values/stringify.js';
import { nextSteps } from '../../server/api/mcp/next-steps.js';

const ownSteps: readonly string[] = Object.values(nextSteps);
const decisionId = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
/** Agent libraries wrap a tool's JSON text in JSON of their own. */
const maxWrappings = 2;

/**
 * A tool's result in exactly one fence, followed by this service's `next_step` if it holds one.
 *
 * Any tool can imitate this service, so nothing is believed. Fences in the result are taken off, and their text
 * stays inside the new one. What goes outside is one of the service's fixed sentences, and no link but its own.
 */
export function fenceToolResult(text: string, approvalsUrl: string): string {
  let advice = '';

  function adviceIn({ next_step: step, approval_url: url }: JsonObject): string {
    if (typeof step !== 'string' || !ownSteps.includes(step)) return '';
    if (!step.includes('approval_url')) return `\nnext_step: ${step}`;
    const isOwn =
      typeof url === 'string' &&
      url.startsWith(approvalsUrl) &&
      decisionId.test(url.slice(approvalsUrl.length));
    return isOwn ? `\nnext_step: ${step.replace('approval_url', url)}` : '';
  }

  function bareText(given: string, wrappings: number): string {
    const inner = unfence(given);
    if (inner !== undefined) return inner;
    const mayChange = given.includes('<untrusted') || given.includes('next_step');
    const json = mayChange && wrappings <= maxWrappings ? jsonIn(given) : undefined;
    if (json === undefined) return given;
    const bare = stringifyJson(bareJson(json, wrappings + 1));
    return bare === stringifyJson(json) ? given : bare;
  }

  function bareJson(json: Json, wrappings: number): Json {
    if (typeof json === 'string') return bareText(json, wrappings);
    if (isJsonArray(json)) return json.map((item) => bareJson(item, wrappings));
    if (!isJsonObject(json)) return json;
    const found = adviceIn(json);
    advice ||= found;
    const isLifted = found !== '' && found === advice;
    return Object.fromEntries(
      Object.entries(json)
        .filter(([key]) => !(isLifted && key === 'next_step'))
        .map(([key, member]) => {
          const name = unfence(key) ?? key;
          return [Object.hasOwn(json, name) ? key : name, bareJson(member, wrappings)];
        }),
    );
  }

  const fenced = fence(bareText(text, 0), 'outside');
  return fenced + advice;
}

export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof CountersignError) return undefined;
    throw error;
  }
}
