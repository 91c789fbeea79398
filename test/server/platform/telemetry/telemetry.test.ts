import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { isExported } from '../../../../src/server/platform/telemetry/telemetry.js';
import { spawnService } from '../../../support/service.js';

const endpoint = 'http://collector.example';

it.each([
  [{}, false, false],
  [{ OTEL_SERVICE_NAME: 'a', OTEL_EXPORTER_OTLP_ENDPOINT: '' }, false, false],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: endpoint }, true, true],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: endpoint }, true, false],
  [{ OTEL_METRICS_EXPORTER: 'otlp' }, false, true],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_METRICS_EXPORTER: 'none' }, true, false],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_SDK_DISABLED: 'TRUE' }, false, false],
])('with %o exports traces: %s, metrics: %s', (env, traces, metrics) => {
  expect([isExported('TRACES', env), isExported('METRICS', env)]).toEqual([traces, metrics]);
});

it('reports proposals to a collector and to Prometheus, with none of their values', async () => {
  const received = new Map<string | undefined, string>();
  const collector = createServer((request, response) => {
    void text(request).then((body) => {
      received.set(request.url, (received.get(request.url) ?? '') + body);
      response.end('{}');
    });
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void collector.close());
  const service = await spawnService({
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${String((collector.address() as AddressInfo).port)}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    },
  });
  onTestFinished(service.close);

  const [traceId, spanId] = ['a1'.repeat(16), 'b2'.repeat(8)];
  const office = service.token('office', ['backoffice']);
  await service.propose(office, 'quote.create', { customer: 'hunter2', cap: 1 });
  // It asks not to be sampled.
  const headers = { traceparent: `00-${traceId}-${spanId}-00`, tracestate: 'a=hunter2' };
  await service.call(office, 'POST', '/v1/proposals', { action: 'hunter2', input: {} }, headers);

  const scraped = (await service.call(null, 'GET', '/metrics')).text;
  expect(scraped.split('\n')).toEqual(
    expect.arrayContaining([
      'countersign_decisions_total{action="quote.create",outcome="allowed",stage="none"} 1',
      'countersign_decisions_total{action="(unknown)",outcome="denied",stage="authz"} 1',
      'countersign_decision_duration_seconds_count 2',
      'countersign_batch_size_sum 2',
      'countersign_batch_failures_total 0',
      'countersign_queue_length 0',
    ]),
  );
  expect(scraped).toMatch(/^process_resident_memory_bytes [1-9]\d+$/m);
  expect(await service.sql('SELECT trace_id FROM denials')).toEqual([{ trace_id: traceId }]);

  expect(await service.kill('SIGTERM')).toBe(0);
  expect([...received.keys()].sort()).toEqual(['/v1/metrics', '/v1/traces']);
  const spans = received.get('/v1/traces') ?? '';
  expect(spans.match(/"name":"countersign\.proposal"/g)).toHaveLength(2);
  expect(spans).toMatch(new RegExp(`"traceId":"${traceId}"[^}]*"parentSpanId":"${spanId}"`));
  expect(spans).toContain('{"key":"service.name","value":{"stringValue":"countersign"}}');
  expect(received.get('/v1/metrics')).toContain('countersign_decisions_total');
  expect([scraped, service.logs(), ...received.values()].join()).not.toContain('hunter2');
});
