/** The dot product, which for unit vectors is their cosine. Vectors of different lengths have none. */
export function similarity(a: Float32Array, b: Float32Array): number {
  if (a.length !== b.length) return NaN;
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] ?? 0) * (b[index] ?? 0);
  return sum;
}

/** A unit vector as base64, one signed byte to a dimension. */
export function pack(vector: Float32Array): string {
  const largest = Math.max(...vector.map(Math.abs));
  return Buffer.from(Int8Array.from(vector, (value) => Math.round((value / largest) * 127)).buffer).toString(
    'base64',
  );
}

export function unpack(packed: string): Float32Array {
  return unit(Float32Array.from(new Int8Array(Buffer.from(packed, 'base64'))));
}

export function unit(vector: Float32Array): Float32Array {
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}
