/** History that the next contract cannot carry. */
export interface Restart {
  /** A limit, or an anchor such as `order.total`, as the next contract names it. */
  readonly name: string;
  readonly reason: string;
}

export interface Loss extends Restart {
  /** The accounts that would be left behind. Absent for a limit. */
  readonly accounts?: readonly string[];
}

/** The lines that follow a refusal. */
export function describeRefusedRestarts(restarts: readonly Restart[]): string[] {
  const flags = new Set(restarts.map(({ name }) => `--restart ${name}`));
  return [
    ...restarts.map(({ name, reason }) => `  ${name}: ${reason}`),
    `To start afresh all the same, run the command with ${[...flags].join(' ')}`,
  ];
}
