const lineFeed = 0x0a;

/** Lines as bytes, so that nothing is altered by decoding. Of a longer line, `maxBytes + 1` are kept. */
export async function* linesOf(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let room = maxBytes + 1;
  for await (const chunk of input) {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(lineFeed, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end).subarray(0, room);
      if (part.length > 0) parts.push(part);
      room -= part.length;
      if (end < 0) break;
      yield Buffer.concat(parts);
      [parts, room, start] = [[], maxBytes + 1, end + 1];
    }
  }
  if (parts.length > 0) yield Buffer.concat(parts);
}
