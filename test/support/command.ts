import type { Command } from 'commander';
import { vi } from 'vitest';

/** Runs a command in this process and returns what it printed. A usage error rejects. */
export async function runCommand(command: Command, ...args: string[]): Promise<string> {
  let output = '';
  const stdout = vi.spyOn(process.stdout, 'write').mockImplementation((text) => {
    output += Buffer.from(text).toString();
    return true;
  });
  try {
    await command
      .exitOverride()
      .configureOutput({ outputError: () => undefined })
      .parseAsync(args, { from: 'user' });
    return output;
  } finally {
    stdout.mockRestore();
  }
}
