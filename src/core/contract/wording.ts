const maxQuotedCharacters = 80;

export function quoted(text: string): string {
  return `\`${text.length > maxQuotedCharacters ? `${text.slice(0, maxQuotedCharacters)}…` : text}\``;
}

export function listed(names: readonly string[]): string {
  return names.map(quoted).join(', ');
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}
