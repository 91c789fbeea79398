import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Charge {
  owner: string;
  total: number;
  refunded: number;
  /** It reports no refunds, so only the service's own total guards it. */
  isSilent?: boolean;
  /** What becomes of the next refund that arrives. */
  fate: () => Fate | Promise<Fate>;
}

const fates = {
  made: { status: 201, happens: true },
  refused: { status: 422, happens: false },
  busy: { status: 429, happens: false },
  'made, with an error': { status: 500, happens: true },
  lost: { status: 500, happens: false },
};
export type Fate = keyof typeof fates;
export type Provider = Awaited<ReturnType<typeof startProvider>>;

/** Long enough for a second proposal to fetch a charge that does not show the first refund yet. */
const lagMs = 25;

/** A payment provider that checks nothing, acts late, and echoes accounts in other forms. */
export async function startProvider() {
  const charges = new Map<string, Charge>();
  /** The ids of the calls that it carried out. */
  const made = new Set<string>();
  const paidSales: string[] = [];

  async function answer(path: string, body: string, call: string): Promise<[number, object]> {
    if (path.startsWith('/charges/')) {
      const id = path.slice('/charges/'.length);
      const { owner, total, refunded, isSilent } = charges.get(id);
      return [200, { id, owner, total, refunded: isSilent ? 0 : refunded }];
    }
    const { sale, iban, charge: id, amount } = JSON.parse(body);
    if (path === '/payouts') {
      paidSales.push(sale);
      return [201, { message: `Sent to ${iban.replace(/.{4}/g, '$& ')}`, receipt: btoa(iban) }];
    }
    const charge = charges.get(id);
    const { status, happens } = fates[await charge.fate()];
    await sleep(lagMs);
    if (happens) {
      charge.refunded += amount;
      made.add(call);
    }
    return [status, {}];
  }

  const server = createServer((request, response) => {
    void text(request)
      .then((body) => answer(request.url, body, String(request.headers['idempotency-key'])))
      .then(([status, body]) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body)),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    charges,
    made,
    paidSales,
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
