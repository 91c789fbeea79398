/** Where a secret is in a text. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly reason: string;
}

const labelReachCharacters = 60;

const otherLabel =
  /(?:\b(?:order|invoice|tracking|ticket|serial|part|sku|imei|gtin|barcode|ref|reference|transaction|policy|claim|case|booking|product|item|model|call|phone|tel|fax)[ _]?(?:number|no|id|code)?(?: is)?[\s"'*:=#.]{0,6}|[a-z\d]-)$/i;

export function precedes(label: RegExp, text: string, start: number): boolean {
  return label.test(text.slice(Math.max(0, start - labelReachCharacters), start));
}

/** One number in ten passes a check digit, so what it is called, or is joined to, counts too. */
export function isOtherNumber(text: string, start: number): boolean {
  return precedes(otherLabel, text, start);
}
