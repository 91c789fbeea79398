const maxQuotedCharacters = 80;

export function quoted(text: string): string {
  return `\`${text.length > maxQuotedCharacters ? `${text.slice(0, maxQuotedCharacters)}…` : text}\``;
}

export function listed(names: readonly string[]): string {
  return names.map(quoted).join(', ');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  // The first use of a locale loads its data, which takes a sixth of the time of `countersign check`.
  const digits = Number.isInteger(count) && count < 1000 ? String(count) : count.toLocaleString('en-US');
  return `${digits} ${count === 1 ? noun : plural}`;
}
