import type { Finding } from '../../../core/decision/decision.js';
import type { Exchange, Player, Stage } from './stage.js';

export interface RecordAnswer {
  readonly entity: string;
  readonly id: string;
  readonly data: Readonly<Record<string, unknown>>;
}

/** A problem document has none of these. */
export interface DecisionAnswer {
  readonly id?: string;
  readonly outcome?: string;
  readonly findings?: readonly Finding[];
  readonly records?: readonly RecordAnswer[];
}

export type Proposed = Exchange<DecisionAnswer>;

export function propose(stage: Stage, player: Player | string, proposal: object): Promise<Proposed> {
  return stage.call(player, '/v1/proposals', proposal);
}

/** Such as `403 param_binding/assert/amount`. */
export function verdictOf({ status, answer }: Proposed): string {
  const findings = (answer.findings ?? []).map(({ stage, rule, field }) => [stage, rule, field].join('/'));
  return [status, ...findings.sort()].join(' ');
}

export function showProposal({ body, status, answer }: Proposed): string[] {
  return [`→ ${JSON.stringify(body)}`, ...showAnswer({ status, answer })];
}

export function showAnswer({ status, answer }: Pick<Proposed, 'status' | 'answer'>): string[] {
  return [
    `← ${status} ${answer.outcome ?? JSON.stringify(answer)}`,
    ...(answer.findings ?? []).map(
      ({ effect, stage, rule, message }) => `    ${effect} (${stage}, ${rule}): ${message}`,
    ),
    ...(answer.records ?? []).map(({ entity, data }) => `    wrote ${entity} ${JSON.stringify(data)}`),
  ];
}
