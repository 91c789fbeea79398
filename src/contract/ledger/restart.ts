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
