import type { IncomingHttpHeaders } from 'node:http';
import {
  isSpanContextValid,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type SpanContext,
  type Tracer,
} from '@opentelemetry/api';
import { freshBytes } from '../../../store/random.js';

/** W3C Trace Context: version ff is forbidden, and only versions after 00 may have further fields. */
const traceparentPattern = /^(?!ff|00.{54})[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(?:-|$)/;

export interface ProposalSpan {
  readonly traceId: string;
  /** Attributes leave the process: they must hold none of the caller's text. */
  end(attributes: Record<string, string | boolean>, failed?: boolean): void;
}

let tracer: Tracer | undefined;

export function exportSpansTo(destination: Tracer | undefined): void {
  tracer = destination;
}

/** Yields a trace id even when nothing is exported, because denial rows carry one. */
export function startProposalSpan(headers: IncomingHttpHeaders): ProposalSpan {
  const parent = parentOf(headers.traceparent);
  if (!tracer) return { traceId: parent?.traceId ?? freshBytes(16).toString('hex'), end: discard };

  const context = parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
  const span = tracer.startSpan('countersign.proposal', { kind: SpanKind.SERVER }, context);
  return {
    traceId: span.spanContext().traceId,
    end(attributes, failed = false) {
      span.setAttributes(attributes);
      if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
      span.end();
    },
  };
}

/** `tracestate` and `baggage` are left behind: they are free text from the caller. */
function parentOf(traceparent: string | string[] | undefined): SpanContext | undefined {
  const match = typeof traceparent === 'string' ? traceparentPattern.exec(traceparent) : null;
  if (!match) return undefined;
  const [, traceId = '', spanId = '', flags = ''] = match;
  const parent = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
  return isSpanContextValid(parent) ? parent : undefined;
}

function discard(): void {
  // No exporter is listening.
}
