import { expect, it } from 'vitest';
import { startProposalSpan } from '../../../../src/server/platform/telemetry/proposal-span.js';

const traceId = 'a1'.repeat(16);
const spanId = 'b2'.repeat(8);

it.each([`00-${traceId}-${spanId}-01`, `00-${traceId}-${spanId}-00`, `01-${traceId}-${spanId}-01-more`])(
  'continues the trace of %s',
  (traceparent) => {
    expect(startProposalSpan({ traceparent }).traceId).toBe(traceId);
  },
);

it.each([
  undefined,
  'text',
  `ff-${traceId}-${spanId}-01`,
  `00-${traceId}-${spanId}-01-`,
  `00-${traceId.toUpperCase()}-${spanId}-01`,
  `00-${'0'.repeat(32)}-${spanId}-01`,
  `00-${traceId}-${'0'.repeat(16)}-01`,
])('starts a new trace for %s', (traceparent) => {
  const started = startProposalSpan({ traceparent }).traceId;
  expect(started).toMatch(/^[0-9a-f]{32}$/);
  expect(started).not.toBe(startProposalSpan({ traceparent }).traceId);
});
