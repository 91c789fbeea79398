import { readdir, readFile } from 'node:fs/promises';
import type { IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPaymentsApi, serve } from '../../examples/payments-api.js';

const refundsFolder = new URL('../../contracts/refunds/', import.meta.url);

export interface Charge {
  id: string;
  customer: string;
  /** In cents. */
  amount: number;
  amount_refunded?: number;
  currency?: string;
  description: string;
  refundStatus?: string;
  disputed?: boolean;
}

export interface Refund {
  id: string;
  charge: string;
  amount: number;
  idempotencyKey?: string;
}

export interface ReceivedRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Fault {
  /** Waits before doing anything. */
  delayMs?: number;
  /** Cuts the connection before or after the request is executed. */
  cut?: 'before' | 'after';
  /** Answers with this status, without executing the request unless `execute` is set. */
  status?: number;
  execute?: boolean;
  retryAfter?: string;
  headers?: Record<string, string>;
  /** Replaces the answer. A string is sent as it is. */
  body?: unknown;
  /** Puts the request's Authorization header in the answer's `description`, `status` and `error`. */
  echo?: boolean;
}

export type PaymentsApi = Awaited<ReturnType<typeof startPaymentsApi>>;

/** examples/payments-api.js on a free port, with faults to order. */
export async function startPaymentsApi(options: { charges?: Charge[]; idempotent?: boolean } = {}) {
  const key = 'stand-in/key+for=tests';
  const api = createPaymentsApi({ ...options, key });
  const server = await serve(async (request: ReceivedRequest) => {
    standIn.requests.push(request);
    const fault = (await standIn.fault?.(request)) ?? {};
    if (fault.delayMs) await sleep(fault.delayMs);
    if (fault.cut === 'before') return undefined;
    const answer =
      fault.status && !fault.execute ? { status: 0, body: { error: 'fault' } } : api.answer(request);
    if (fault.cut === 'after') return undefined;
    const echo = `You sent ${request.headers.authorization}`;
    return {
      status: fault.status ?? answer.status,
      headers: { ...fault.headers, ...(fault.retryAfter && { 'retry-after': fault.retryAfter }) },
      body: fault.body ?? {
        ...answer.body,
        ...(fault.echo && { description: echo, status: echo, error: echo }),
      },
    };
  }, 0);
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const standIn = {
    origin,
    url: `${origin}/v1`,
    key,
    charges: api.charges as Map<string, Charge>,
    /** What was executed. */
    refunds: api.refunds as Refund[],
    /** What arrived, executed or not. */
    requests: [] as ReceivedRequest[],
    /** Asked about every request. It may wait, to hold the request up. */
    fault: undefined as
      ((request: ReceivedRequest) => Fault | undefined | Promise<Fault | undefined>) | undefined,
    /** The settings that let a service call it, with the secret `psp_key`. */
    env: {
      COUNTERSIGN_EGRESS: origin,
      COUNTERSIGN_SECRET_PSP_KEY: key,
      COUNTERSIGN_SECRET_PSP_KEY_ORIGIN: origin,
    },
    /** The text of contracts/refunds, pointed at this stand-in. */
    async contract() {
      const names = (await readdir(refundsFolder)).filter((name) => /(?<!\.test)\.yaml$/.test(name));
      const texts = await Promise.all(names.map((name) => readFile(new URL(name, refundsFolder), 'utf8')));
      return texts.join('\n').replace(/http:\/\/(127\.0\.0\.1|localhost):8790/g, origin);
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return standIn;
}
