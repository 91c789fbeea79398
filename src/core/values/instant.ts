const rfc3339 = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?([Zz]|[+-]\d\d:\d\d)$/;

export function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && exists(`${text}T00:00:00`);
}

/** The stored form of an RFC 3339 time, or `undefined` if it is none or its UTC year is not 0–9999. */
export function parseInstant(text: string): string | undefined {
  const [, date, time, fraction = '', offset] = rfc3339.exec(text) ?? [];
  if (!date || !time || !offset || !exists(`${date}T${time}`)) return undefined;
  const epochMs = Date.parse(`${date}T${time}${offset.toUpperCase()}`);
  if (Number.isNaN(epochMs)) return undefined;
  const utc = new Date(epochMs).toISOString();
  return /^\d/.test(utc) ? `${utc.slice(0, 20)}${fraction.padEnd(9, '0')}Z` : undefined;
}

export function instantAt(epochMs: number): string {
  return `${new Date(epochMs).toISOString().slice(0, -1)}000000Z`;
}

/** As the API shows it: milliseconds, and further digits only where they are not zero. */
export function showInstant(instant: string): string {
  return instant.replace(/(?:000){1,2}Z$/, 'Z');
}

// Date.parse moves 30 February into March, so the parsed time must print as it was written.
function exists(localTime: string): boolean {
  const epochMs = Date.parse(`${localTime}Z`);
  return !Number.isNaN(epochMs) && new Date(epochMs).toISOString().startsWith(localTime);
}
