/** The value at a path such as `lines[2].iban`. Undefined if the keys of a map make it fit several. */
export function valueAt<Value>(input: Readonly<Record<string, Value>>, path: string): Value | undefined {
  const found = valuesAt(input, `.${path}`);
  return found.length === 1 ? (found[0] as Value) : undefined;
}

function valuesAt(value: unknown, path: string): unknown[] {
  if (typeof value !== 'object' || value === null) return path === '' ? [value] : [];
  return Object.entries(value).flatMap(([name, member]) =>
    [`.${name}`, `[${name}]`]
      .filter((step) => path.startsWith(step))
      .flatMap((step) => valuesAt(member, path.slice(step.length))),
  );
}
