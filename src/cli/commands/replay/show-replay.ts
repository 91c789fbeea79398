import type { ApiClient } from '../../../client/api-client.js';
import { replayOn, type ReplayOptions, type ReplayReport } from '../../../client/replay.js';
import type { SourceFile } from '../../../core/contract/contract.js';
import { caveatsOf, headlineOf, newlyWords, ruleLabel } from '../../../core/replay/report.js';
import { indentedTable, visible } from '../../terminal.js';

export const replayGrants = ['contract.publish', 'audit.read'];

/** A terminal's line is rewritten. Anything else gets a new line each time, so it gets fewer. */
const progressEveryMs = { terminal: 200, other: 5000 };

/** Shows on standard error how far a long replay has come. */
export async function replayWithProgress(
  client: ApiClient,
  files: readonly SourceFile[],
  options: ReplayOptions,
): Promise<ReplayReport> {
  const { stderr } = process;
  const clear = stderr.isTTY ? '\r\x1b[K' : '';
  let shownMs = Date.now();
  try {
    return await replayOn(client, files, {
      ...options,
      onProgress({ done, total }) {
        if (Date.now() - shownMs < progressEveryMs[stderr.isTTY ? 'terminal' : 'other']) return;
        shownMs = Date.now();
        stderr.write(`${clear}Replaying: ${done} of ${total} log entries${stderr.isTTY ? '' : '\n'}`);
      },
    });
  } finally {
    stderr.write(clear);
  }
}

export function describeReplay(report: ReplayReport): string {
  const rules = report.rules.map(({ count, now, message, examples, ...rule }) =>
    [
      visible(`  ${count} ${newlyWords[now]}: ${ruleLabel(rule)}. ${message}`),
      ...indentedTable(
        ['DECISION', 'AT', 'ACTION', 'ACTOR', 'AGENT'],
        examples.map(({ decision, at, action, actor, agent }) => [decision, at, action, actor, agent]),
      ),
    ].join('\n'),
  );
  return [headlineOf(report), ...rules, caveatsOf(report).join('\n')].filter(Boolean).join('\n\n');
}
