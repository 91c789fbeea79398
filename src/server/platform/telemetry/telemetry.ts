import { metrics, trace } from '@opentelemetry/api';
import { version } from '../version.js';
import type { Logger } from './logger.js';
import { Metrics } from './metrics.js';
import { exportSpansTo } from './proposal-span.js';

export interface Telemetry {
  readonly metrics: Metrics;
  /** Sends what is still buffered. A collector that is down does not make it fail. */
  close(): Promise<void>;
}

/** The SDK would export to localhost unasked; here a signal needs an endpoint or a named exporter. */
export function isExported(signal: 'TRACES' | 'METRICS', env: NodeJS.ProcessEnv): boolean {
  const read = (name: string): string => env[`OTEL_${name}`]?.trim() ?? '';
  if (read('SDK_DISABLED').toLowerCase() === 'true') return false;
  const exporters = read(`${signal}_EXPORTER`);
  if (exporters !== '') return !exporters.split(',').some((name) => name.trim() === 'none');
  return read('EXPORTER_OTLP_ENDPOINT') !== '' || read(`EXPORTER_OTLP_${signal}_ENDPOINT`) !== '';
}

/** The SDK reads `process.env` and registers itself globally, so one service in a process can export. */
export async function startTelemetry(logger: Logger): Promise<Telemetry> {
  const exportsTraces = isExported('TRACES', process.env);
  const exportsMetrics = isExported('METRICS', process.env);
  if (!exportsTraces && !exportsMetrics) return { metrics: new Metrics(), close: () => Promise.resolve() };

  // The SDK's default follows the caller, so a hijacked agent could ask not to be traced.
  if (!process.env.OTEL_TRACES_SAMPLER?.trim()) process.env.OTEL_TRACES_SAMPLER = 'always_on';
  const { NodeSDK } = await import('@opentelemetry/sdk-node');
  const { defaultResource, resourceFromAttributes } = await import('@opentelemetry/resources');
  const sdk = new NodeSDK({
    resource: defaultResource().merge(
      resourceFromAttributes({ 'service.name': 'countersign', 'service.version': version }),
    ),
    logRecordProcessors: [],
    ...(exportsTraces ? {} : { spanProcessors: [] }),
    ...(exportsMetrics ? {} : { metricReaders: [] }),
  });
  sdk.start();
  const tracer = trace.getTracer('countersign', version);
  // If the SDK knows none of the named exporters, its tracer makes no ids.
  if (exportsTraces && trace.isSpanContextValid(tracer.startSpan('probe').spanContext()))
    exportSpansTo(tracer);
  logger.info({ traces: exportsTraces, metrics: exportsMetrics }, 'exporting telemetry');

  return {
    metrics: new Metrics(exportsMetrics ? metrics.getMeter('countersign', version) : undefined),
    async close() {
      exportSpansTo(undefined);
      await sdk.shutdown().catch((error: unknown) => {
        logger.warn({ err: error }, 'the last telemetry could not be exported');
      });
    },
  };
}
