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
  readonly #reader: PrometheusExporter;
  readonly #meters: readonly Meter[];
  readonly #instruments: readonly Instruments[];
  /** The home tenant's and each open tenant's. Gauges are their sums. */
  readonly #all: Set<Metrics>;
  #queueLength = (): number => 0;
  #openCalls = { queued: 0, unknown: 0 };

  /** Whatever is recorded goes to `exported` too. With `home`, it adds to the series of that, until `leave` is called. */
  constructor(exported?: Meter, home?: Metrics) {
    if (home) {
      this.#reader = home.#reader;
      this.#meters = home.#meters;
      this.#instruments = home.#instruments;
      this.#all = home.#all.add(this);
      return;
    }
    this.#all = new Set([this]);
    this.#reader = new PrometheusExporter({ preventServerStart: true });
    const scraped = new MeterProvider({ readers: [this.#reader] }).getMeter('countersign');
    this.#meters = exported ? [scraped, exported] : [scraped];
    this.#instruments = this.#meters.map((meter) =>
      createInstruments(meter, () => this.#sum((each) => each.#queueLength())),
    );
  }

  leave(): void {
    this.#all.delete(this);
  }

  #sum(of: (metrics: Metrics) => number): number {
    return [...this.#all].reduce((sum, each) => sum + of(each), 0);
  }

  observeTenants(count: () => number): void {
    const description = 'Tenants that this replica has open, beside the home tenant.';
    for (const meter of this.#meters) {
      meter.createObservableGauge('countersign_open_tenants', { description }).addCallback((result) => {
        result.observe(count());
      });
    }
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

  paced(kind: string, seconds: number): void {
    for (const { pacedSeconds } of this.#instruments) pacedSeconds.add(seconds, { kind });
  }

  callChanged(operation: string, state: CallState): void {
    for (const { callChanges } of this.#instruments) callChanges.add(1, { operation, state });
  }

  callsOpen(counts: Readonly<Record<'queued' | 'unknown', number>>): void {
    this.#openCalls = counts;
    for (const state of ['queued', 'unknown'] as const) {
      const count = this.#sum((each) => each.#openCalls[state]);
      for (const { openCalls } of this.#instruments) openCalls.record(count, { state });
    }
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
