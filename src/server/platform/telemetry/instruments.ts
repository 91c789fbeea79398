import type { Counter, Gauge, Histogram, Meter } from '@opentelemetry/api';

const durationBucketsSeconds = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
const batchBucketsProposals = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512];
const microsecondsPerSecond = 1e6;

export interface Instruments {
  readonly decisions: Counter;
  readonly trips: Counter;
  readonly throttled: Counter;
  readonly pacedSeconds: Counter;
  readonly callChanges: Counter;
  readonly openCalls: Gauge;
  readonly stepsBack: Counter;
  readonly webhookAttempts: Counter;
  readonly decisionSeconds: Histogram;
  readonly batchSize: Histogram;
  readonly batchSeconds: Histogram;
  readonly batchFailures: Counter;
}

export function createInstruments(meter: Meter, queueLength: () => number): Instruments {
  function gauge(name: string, description: string, read: () => number): void {
    meter.createObservableGauge(name, { description }).addCallback((result) => {
      result.observe(read());
    });
  }
  function histogram(name: string, description: string, explicitBucketBoundaries: number[]): Histogram {
    return meter.createHistogram(name, { description, advice: { explicitBucketBoundaries } });
  }

  gauge('countersign_queue_length', 'Proposals waiting for a batch.', queueLength);
  gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use.', () => process.memoryUsage().heapUsed);
  meter
    .createObservableCounter('process_cpu_seconds_total', { description: 'User and system CPU time.' })
    .addCallback((result) => {
      const { user, system } = process.cpuUsage();
      result.observe((user + system) / microsecondsPerSecond);
    });

  const batchFailures = meter.createCounter('countersign_batch_failures_total', {
    description: 'Batches that could not be committed.',
  });
  // An alert on its rate would miss the first failure if the series began with it.
  batchFailures.add(0);
  return {
    decisions: meter.createCounter('countersign_decisions_total', { description: 'Decisions made.' }),
    trips: meter.createCounter('countersign_rule_trips_total', {
      description: 'Failures of rules that observe or freeze.',
    }),
    throttled: meter.createCounter('countersign_throttled_total', {
      description: 'Requests refused because their caller was over a quota.',
    }),
    pacedSeconds: meter.createCounter('countersign_paced_seconds_total', {
      description:
        "Time that requests waited to begin, because their caller had used its share of the service's time.",
    }),
    callChanges: meter.createCounter('countersign_call_changes_total', {
      description: 'Calls that changed state, by the new one.',
    }),
    openCalls: meter.createGauge('countersign_open_calls', {
      description: 'Calls that are queued or unknown, on all replicas.',
    }),
    stepsBack: meter.createCounter('countersign_log_steps_back_total', {
      description: 'Restores and failovers that this replica was the first to notice.',
    }),
    webhookAttempts: meter.createCounter('countersign_webhook_attempts_total', {
      description: 'Attempts to send a webhook.',
    }),
    decisionSeconds: histogram(
      'countersign_decision_duration_seconds',
      'Time from a proposal to its committed decision.',
      durationBucketsSeconds,
    ),
    batchSize: histogram('countersign_batch_size', 'Proposals in a committed batch.', batchBucketsProposals),
    batchSeconds: histogram(
      'countersign_batch_duration_seconds',
      'Time to decide and commit a batch.',
      durationBucketsSeconds,
    ),
    batchFailures,
  };
}
