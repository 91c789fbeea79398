/** Whom a freeze stops. `null` means any. */
export interface FreezeTarget {
  readonly actor: string | null;
  readonly agent: string | null;
}

export interface Freeze extends FreezeTarget {
  readonly at: string;
  readonly decision: string;
  /** The limit that froze it, or else who did. */
  readonly rule: string | null;
  readonly by: string | null;
}
