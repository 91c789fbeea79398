import { fence, fenceDecision } from '../../../core/fence/fence.js';
import { stringifyJson } from '../../../core/values/stringify.js';
import type { ResultBlock } from '../../../store/calls/call-results.js';
import type { PresentedDecision } from '../proposals/proposals.schemas.js';
import { briefDenial } from './brief-decision.js';
import { nextSteps } from './next-steps.js';

export interface ToolAnswer {
  readonly value: object;
  /** For clients that show a model no structured content. Default: `value` as JSON. */
  readonly content?: readonly ResultBlock[];
  readonly isError: boolean;
  /** Nothing was decided for it. */
  readonly isRead?: true;
}

type Call = NonNullable<PresentedDecision['calls']>[number];
type WholeResult = NonNullable<Call['result']>;

/** An allowed proposal is advised on by the first of these that holds for one of its calls. */
const adviceOnCalls: readonly (readonly [string, (call: Call) => boolean])[] = [
  [nextSteps.unknown, ({ state }) => state === 'unknown'],
  [nextSteps.queued, ({ state }) => state === 'queued'],
  [nextSteps.declined, ({ error }) => error?.may_have_acted === true],
  [nextSteps.failed, ({ state }) => state === 'failed'],
  [nextSteps.unshown, ({ error }) => error !== undefined],
];

/** A decision as a model reads it. */
export function decisionAnswer(decision: PresentedDecision, approvalUrl: string | undefined): ToolAnswer {
  const { outcome, calls = [] } = decision;
  if (outcome === 'denied')
    return { value: { ...briefDenial(decision), next_step: nextSteps.denied }, isError: true };
  if (decision.dry_run)
    return { value: { ...fenceDecision(decision), next_step: nextSteps.dryRun }, isError: false };
  const advice =
    outcome === 'pending' ? nextSteps.pending : adviceOnCalls.find(([, holds]) => calls.some(holds))?.[0];
  const value = Object.assign(fenceDecision(decision), { approval_url: approvalUrl, next_step: advice });
  const isError = calls.some(({ state }) => state === 'failed' || state === 'unknown');
  const [result, ...others] = calls.flatMap((call) => call.result ?? []);
  if (!result) return { value, isError };
  // Several results stay in the JSON, where it is plain whose each is.
  if (others.length > 0) {
    const media = [result, ...others].flatMap(({ content }) => content.filter(({ type }) => type !== 'text'));
    return { value, content: [asText(value), ...media], isError };
  }
  const summary = { ...value, calls: value.calls?.map((call) => ({ ...call, result: undefined })) };
  return {
    value,
    content: [asText(summary), ...blocksOf(result, value.calls?.find((call) => call.result)?.result)],
    isError,
  };
}

/** As the tool gave them, so that a file's text is not escaped for JSON on top of its fence. */
function blocksOf({ content, structured }: WholeResult, fenced: WholeResult | undefined): ResultBlock[] {
  const blocks = content.flatMap((block, index) =>
    block.type === 'text' ? (fenced?.content[index] ?? []) : block,
  );
  if (structured !== undefined)
    blocks.push({ type: 'text', text: fence(stringifyJson(structured), 'outside') });
  return blocks;
}

function asText(value: unknown): ResultBlock {
  return { type: 'text', text: stringifyJson(value) };
}
