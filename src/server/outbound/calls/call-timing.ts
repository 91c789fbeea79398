/** How long delivery waits. Tests shorten these. */
export class CallTiming {
  /** Before a call's second attempt. */
  readonly firstRetryMs: number = 1000;
  /** How long a replica may be silent before its calls are taken over. */
  readonly leaseMs: number = 10_000;
  /** Between looks for the calls that other replicas have left behind. */
  readonly checkMs: number = 5000;
  /** The longest that a proposal waits for the calls that would outdate its facts. */
  readonly factWaitMs: number = 20_000;
  /** The longest that a proposal waits for room in a connector's backlog. An MCP client may give up after 5 s. */
  readonly backlogWaitMs: number = 4000;

  constructor(overrides: Partial<CallTiming> = {}) {
    Object.assign(this, overrides);
  }
}
