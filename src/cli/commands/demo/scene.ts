import type { Finding } from '../../../core/decision/decision.js';
import type { Exchange, DemoService, Caller } from './demo-service.js';

export interface Scene {
  readonly title: string;
  /** What is about to happen, and what should come of it. */
  readonly story: string;
  readonly exchanges: readonly Exchange[];
  /** The service's answers, laid out for a terminal. */
  readonly shown: readonly string[];
  /** Whether the answers bore the story out. */
  readonly asTold: boolean;
}

export type PlayScene = (service: DemoService) => Promise<Scene>;

export interface RecordAnswer {
  readonly entity: string;
  readonly id: string;
  readonly data: Readonly<Record<string, unknown>>;
}

/** A decision. Every member is optional, since the answer may be a problem document. */
export interface DecisionAnswer {
  readonly id?: string;
  readonly outcome?: string;
  readonly findings?: readonly Finding[];
  readonly records?: readonly RecordAnswer[];
}

export type Proposed = Exchange<DecisionAnswer>;

export function propose(service: DemoService, caller: Caller | string, proposal: object): Promise<Proposed> {
  return service.call(caller, '/v1/proposals', proposal);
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
