export function showCents(cents: bigint): string {
  const digits = (cents < 0n ? -cents : cents).toString().padStart(3, '0');
  return `${cents < 0n ? '-' : ''}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}

export function readCents(text: string): bigint {
  const [whole, fraction = ''] = text.split('.');
  if (fraction.length > 2) throw new Error(`${text} is no whole number of cents.`);
  return BigInt(whole + fraction.padEnd(2, '0'));
}

/** JSON in which each amount is a decimal string. */
export function showJson(value: unknown): string {
  return JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? showCents(part) : part));
}
