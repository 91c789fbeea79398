import { connect } from '../../src/cli/connect.js';
import { readKeys, trustCheckpoint } from '../../src/core/log/bundle/trust.js';
import { ServedLog } from '../../src/cli/commands/audit/log-source.js';
import { verifyService } from '../../src/cli/commands/audit/verify-service.js';

/** Keeps the log's key from this first visit, to judge later states of the log by. */
export async function newAuditor(firstUrl: string, token: string) {
  const logAt = async (url: string) => new ServedLog(await connect({ url, token, role: '', data: '' }));
  const served = await fetch(`${firstUrl}/v1/audit/key`, { headers: { authorization: `Bearer ${token}` } });
  const keys = readKeys(Buffer.from(await served.text()), 'the key');
  return {
    checkpoint: async (url: string) =>
      trustCheckpoint(await (await logAt(url)).checkpoint(), keys, 'a kept checkpoint'),
    verify: async (url: string, since: ReturnType<typeof trustCheckpoint>[]) =>
      verifyService(await logAt(url), { keys, since }),
  };
}
