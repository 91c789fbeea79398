const unitsMs = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** Of text such as `24h` or `1h30m`. */
export function durationMsOf(text: string): number | undefined {
  const match = /^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text);
  if (!match) return undefined;
  return Object.values(unitsMs).reduce((total, ms, index) => total + Number(match[index + 1] ?? 0) * ms, 0);
}

/** In the largest unit that divides it, but one day is `24h`, which no one takes for a calendar day. */
export function durationText(ms: number): string {
  if (ms === unitsMs.d) return '24h';
  const [unit, unitMs] = Object.entries(unitsMs).find(([, each]) => ms % each === 0) ?? ['s', unitsMs.s];
  return `${String(ms / unitMs)}${unit}`;
}
