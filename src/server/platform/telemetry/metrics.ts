import type { Meter } from '@opentelemetry/api';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import type { Outcome, Stage } from '../../../core/decision/decision.js';
import type { CallState } from '../../../core/decision/proposal.js';
import { createInstruments, type Instruments } from './instruments.js';

const withoutTargetInfo = true;
const withoutScopeInfo = true;
const serializer = new PrometheusSerializer('', false, undefined, withoutTargetInfo, withoutScopeInfo);

/** Labels hold only the contract's words, so a caller can neither leak a value nor grow the series. */
export class Metrics {
  readonly #reader = new PrometheusExporter({ preventServerStart: true });
  readonly #instruments: readonly Instruments[];
  #queueLength = (): number => 0;

  /** Whatever is recorded goes to `exported` too. */
  constructor(exported?: Meter) {
    const scraped = new MeterProvider({ readers: [this.#reader] }).getMeter('countersign');
    this.#instruments = (exported ? [scraped, exported] : [scraped]).map((meter) =>
      createInstruments(meter, () => this.#queueLength()),
    );
  }

  /** `action` is `null` if the contract has no such action, and `stage` if nothing denied. */
  decided(action: string | null, outcome: Outcome, stage: Stage | null, seconds: number): void {
    for (const { decisions, decisionSeconds } of this.#instruments) {
      decisions.add(1, { action: action ?? '(unknown)', outcome, stage: stage ?? 'none' });
      decisionSeconds.record(seconds);
    }
  }

  tripped(rule: string, effect: 'observe' | 'freeze'): void {
    for (const { trips } of this.#instruments) trips.add(1, { rule, effect });
  }

  throttled(quota: string, kind: string): void {
    for (const { throttled } of this.#instruments) throttled.add(1, { quota, kind });
  }

  callChanged(operation: string, state: CallState): void {
    for (const { callChanges } of this.#instruments) callChanges.add(1, { operation, state });
  }

  callsOpen(counts: Readonly<Record<'queued' | 'unknown', number>>): void {
    for (const { openCalls } of this.#instruments)
      for (const [state, count] of Object.entries(counts)) openCalls.record(count, { state });
  }

  logSteppedBack(): void {
    for (const { stepsBack } of this.#instruments) stepsBack.add(1);
  }

  webhookAttempted(endpoint: string, result: 'delivered' | 'failed' | 'gone'): void {
    for (const { webhookAttempts } of this.#instruments) webhookAttempts.add(1, { endpoint, result });
  }

  batchCommitted(size: number, seconds: number): void {
    for (const { batchSize, batchSeconds } of this.#instruments) {
      batchSize.record(size);
      batchSeconds.record(seconds);
    }
  }

  batchFailed(): void {
    for (const { batchFailures } of this.#instruments) batchFailures.add(1);
  }

  observeQueue(length: () => number): void {
    this.#queueLength = length;
  }

  async prometheusText(): Promise<string> {
    return serializer.serialize((await this.#reader.collect()).resourceMetrics);
  }
}
