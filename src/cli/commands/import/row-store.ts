import { hash, randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const digestBytes = 18;
const offsetBytes = 6;
/** An id's digest, then one more than its row's offset, so that an empty slot is all zeros. */
const slotBytes = digestBytes + offsetBytes;
const frameBytes = 4;

export interface RowPlace {
  readonly path: string;
  readonly line: number;
  /** Which record it is, where a line may hold many. */
  readonly item?: string;
}

export interface KeptRow extends RowPlace {
  readonly entity: string;
  /** Empty for a row that was refused. */
  readonly json: string;
}

/** Rows on disk, in order and by id, so that memory does not grow with their number. */
export class RowStore {
  readonly #rows = scratchFile();
  /** A hash table that is never more than half full. */
  readonly #index = scratchFile();
  readonly #slots: number;
  readonly #slot = Buffer.alloc(slotBytes);
  #sizeBytes = 0;

  constructor(maxRows: number) {
    this.#slots = 2 * maxRows + 1;
  }

  /** Keeps the row, unless one has this id already: that one is returned. */
  add(id: string, kept: KeptRow): KeptRow | undefined {
    const { position, digest, row } = this.#seek(id);
    if (row) return row;
    digest.copy(this.#slot);
    this.#slot.writeUIntBE(this.#sizeBytes + 1, digestBytes, offsetBytes);
    if (writeSync(this.#index, this.#slot, 0, slotBytes, position) < slotBytes) {
      throw new Error('The temporary folder is full.');
    }
    const text = JSON.stringify(kept);
    const frame = Buffer.allocUnsafe(frameBytes + Buffer.byteLength(text));
    frame.writeUInt32BE(frame.write(text, frameBytes));
    writeFileSync(this.#rows, frame);
    this.#sizeBytes += frame.length;
    return undefined;
  }

  get(id: string): KeptRow | undefined {
    return this.#seek(id).row;
  }

  *inOrder(): Generator<KeptRow> {
    for (let offset = 0; offset < this.#sizeBytes;) {
      const { row, bytes } = this.#read(offset);
      offset += bytes;
      yield row;
    }
  }

  close(): void {
    closeSync(this.#rows);
    closeSync(this.#index);
  }

  #seek(id: string): { position: number; digest: Buffer; row?: KeptRow } {
    const digest = hash('sha256', id, 'buffer').subarray(0, digestBytes);
    for (let place = digest.readUIntBE(0, 6); ; place++) {
      const position = (place % this.#slots) * slotBytes;
      readSync(this.#index, this.#slot.fill(0), 0, slotBytes, position);
      const offset = this.#slot.readUIntBE(digestBytes, offsetBytes) - 1;
      if (offset < 0) return { position, digest };
      if (digest.compare(this.#slot, 0, digestBytes) === 0)
        return { position, digest, row: this.#read(offset).row };
    }
  }

  #read(offset: number): { row: KeptRow; bytes: number } {
    const frame = Buffer.allocUnsafe(frameBytes);
    readSync(this.#rows, frame, 0, frameBytes, offset);
    const json = Buffer.allocUnsafe(frame.readUInt32BE());
    readSync(this.#rows, json, 0, json.length, offset + frameBytes);
    return { row: JSON.parse(json.toString()) as KeptRow, bytes: frameBytes + json.length };
  }
}

/** Unlinked at once, so that no value outlives the process, however it ends. */
function scratchFile(): number {
  const path = join(tmpdir(), `countersign-import-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
