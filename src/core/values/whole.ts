/**
 * For an encoder that takes a value apart by name and passes what is left as `rest`. When the value's type
 * gains a property, the encoder stops compiling until it stores that property or leaves it out on purpose.
 */
export function whole<Encoded>(_rest: Readonly<Record<string, never>>, encoded: Encoded): Encoded {
  return encoded;
}
