/** Without it, spreadsheets read the file in the system's old encoding. */
export const byteOrderMark = '\uFEFF';

// Spreadsheets skip what is blank or invisible before they look for a formula, and some take the full-width signs.
const formula = /^[\s\p{C}\p{Default_Ignorable_Code_Point}"]*[=+\-@＝＋－＠]/u;
/** Ids that a spreadsheet would round, or strip of their zeros. */
const alteredNumber = /^(?:0\d+|\d{12,}|\d+e\d+)$/i;
/** Where a spreadsheet that expects another separator than the comma would start a new cell. */
const afterSeparator = /(?<=[;\t\r\n])/;

/** A line of RFC 4180, in which an apostrophe keeps as text whatever a spreadsheet would run or alter. */
export function csvLine(cells: readonly (string | boolean | null)[]): string {
  return `${cells.map((cell) => (typeof cell === 'string' ? csvText(cell) : String(cell ?? ''))).join(',')}\r\n`;
}

function csvText(text: string): string {
  if (alteredNumber.test(text)) return `'${text}`;
  if (/^\w[\w.:@*-]*$/.test(text)) return text;
  const parts = text
    .split(afterSeparator)
    .map((part, index) => (formula.test(index === 0 ? text : part) ? `'${part}` : part));
  return `"${parts.join('').replaceAll('"', '""')}"`;
}
