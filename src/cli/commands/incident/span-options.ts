import { InvalidArgumentError, Option, type Command } from 'commander';
import type { ActivitySpan } from '../../../client/activity.js';

const unitsMs: Readonly<Record<string, number>> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export interface SpanOptions extends ActivitySpan {
  /** As a time, fixed when the command starts, so that a preview and its undo cover the same span. */
  readonly last?: string;
}

export function withSpanOptions(command: Command): Command {
  return command
    .option('--actor <user>', "a token's subject, or the user's name")
    .option('--agent <agent>', "the agent's name")
    .option('--from <time>', 'the earliest time, such as 2026-03-01T09:30:00Z, or a day in UTC')
    .option('--to <time>', 'the latest time or day')
    .addOption(
      new Option('--last <duration>', 'from so long ago, such as 90m, 2h or 7d')
        .argParser(timeAgo)
        .conflicts('from'),
    );
}

export function spanOf({ actor, agent, from, to, last }: SpanOptions): ActivitySpan {
  return { actor, agent, from: from ?? last, to };
}

function timeAgo(text: string): string {
  const [, count, unit = ''] = /^(\d{1,5})\s*([smhd])$/.exec(text.trim()) ?? [];
  if (count === undefined)
    throw new InvalidArgumentError('Give a number and one of s, m, h or d, such as 2h.');
  return new Date(Date.now() - Number(count) * (unitsMs[unit] ?? 0)).toISOString();
}
