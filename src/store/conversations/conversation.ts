import type { Finding, Outcome, Review } from '../../core/decision/decision.js';
import type { Source } from '../../core/provenance/transcript.js';

export const openGrant = 'conversation.open';
/** Adds the text of messages to what `audit.read` shows. */
export const textGrant = 'conversation.read';

/** By entity: the only records of it that the task is about. */
export type Pins = Readonly<Record<string, readonly string[]>>;

export interface Message {
  readonly source: Source;
  readonly text: string;
  /** For a document: what its chunk was given at ingestion. */
  readonly signature?: string;
  /** The text only stands in for something that cannot be screened, such as an image. */
  readonly unreadable?: boolean;
}

export interface RaisedFlag {
  readonly name: string;
  /** From 0 to 1. */
  readonly score: number;
  /** A fixed phrase. It never quotes the text. */
  readonly reason: string;
}

export interface Screened {
  readonly flags: readonly RaisedFlag[];
  /** What to pass on: the text with its secrets redacted, or the refusal that replaces it. */
  readonly text: string;
}

export interface ConversationSummary {
  readonly id: string;
  readonly user: string;
  readonly agent: string | null;
  readonly pins: Pins;
  readonly opened_at: string;
  /** For one that was closed, when it was. */
  readonly expires_at: string;
  readonly ended: boolean;
  readonly tainted: boolean;
  /** How many it holds, and their total length. */
  readonly messages: number;
  readonly characters: number;
}

export interface MessageEvent {
  readonly type: 'message';
  readonly at: string;
  readonly source: Source;
  readonly characters: number;
  readonly flags: readonly RaisedFlag[];
  /** Only until the conversation ends, and only for a holder of `conversation.read`. */
  readonly text?: string;
}

/** One entry of the log. A held proposal has another for each review. */
export interface DecisionEvent {
  readonly type: 'decision';
  readonly at: string;
  readonly decision: string;
  readonly action: string | null;
  readonly outcome: Outcome;
  readonly dry_run: boolean;
  readonly findings: readonly Finding[];
  readonly review?: Review;
}
