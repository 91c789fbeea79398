import type { ChangedDecision, ReplayEvent, ReplayProgress, ReplayReport } from '../core/replay/report.js';
import { RequestError } from './api-client.js';

export type { ChangedDecision, ReplayProgress, ReplayReport };

export interface ReplayOptions {
  /** How long ago to start, such as `7d`, or a date or time. */
  readonly since: string;
  readonly onProgress?: (progress: ReplayProgress) => void;
  /** Is given every changed decision, in the log's order. The report has only their number, and examples. */
  readonly onChanged?: (changed: ChangedDecision) => void;
  readonly signal?: AbortSignal;
}

type Line = ReplayEvent | { readonly error: { readonly code: string; readonly detail: string } };

/** Follows a replay to its end, and holds one line of it at a time. */
export async function replayOn(
  api: { download(path: string, options: { body: object; signal: AbortSignal }): Promise<Response> },
  files: readonly { readonly path: string; readonly text: string }[],
  { since, onProgress, onChanged, signal }: ReplayOptions,
): Promise<ReplayReport> {
  const stop = new AbortController();
  const body = { files: files.map(({ path, text }) => ({ path, text })), since };
  const response = await api.download('/v1/replays', {
    body,
    signal: AbortSignal.any(signal ? [signal, stop.signal] : [stop.signal]),
  });
  const cutOff = (cause?: unknown): never => {
    signal?.throwIfAborted();
    throw new RequestError('unreachable', 'The answer was cut off before the replay ended.', { cause });
  };
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader() ?? cutOff();
  try {
    for (let rest = ''; ;) {
      const { value = cutOff() } = await reader.read().catch(cutOff);
      const lines = (rest + value).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines.map((text) => JSON.parse(text) as Line)) {
        if ('report' in line) return line.report;
        if ('error' in line)
          throw new RequestError(line.error.code, line.error.detail, { problem: line.error });
        for (const changed of line.changed) onChanged?.(changed);
        onProgress?.(line.progress);
      }
    }
  } finally {
    stop.abort();
  }
}
