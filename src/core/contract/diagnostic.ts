/** Offsets in a file's clean text (see `cleanText`), in UTF-16 units; `end` is exclusive. */
export interface Location {
  readonly file: string;
  readonly start: number;
  readonly end: number;
}

/** A place as an editor counts it: from 1, with columns in characters. */
export interface Excerpt {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** The underlined text. It may span lines. */
  readonly text: string;
}

export interface Diagnostic extends Excerpt {
  /** Stable, so tools may match on it. */
  readonly code: string;
  readonly message: string;
  readonly hint: string;
  /** The first definition, when this one is a duplicate. */
  readonly first?: Excerpt;
  /** A second place that has a part in the mistake, and what that part is. */
  readonly related?: Excerpt & { readonly label: string };
}

/** The text without a byte-order mark and with LF line ends. Lines and columns stay as they were. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** Unlike `localeCompare`, the same on every machine. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}
