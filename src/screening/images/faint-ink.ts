export interface Pixels {
  /** Three bytes to a pixel. */
  readonly data: Uint8Array;
  readonly width: number;
  readonly height: number;
}

const blockPixels = 64;
const cellPixels = 16;
/** With less of one colour than this, a block is a picture, and its grain is no writing. */
const minPaperShare = 0.4;
/** OCR reads stronger contrast by itself. */
const faintContrast = 96;

/**
 * Redraws whatever differs from the paper around it as black on white, at one byte to a pixel. So text that is pale,
 * light on dark, or of the paper's own brightness becomes plain. `undefined` if nothing is faint.
 */
export function faintInk(pixels: Pixels): Uint8Array | undefined {
  const { data, width, height } = pixels;
  const contrast = new Uint8Array(width * height);
  for (const block of squares(pixels, blockPixels)) {
    const paper = paperOf(data, block);
    if (paper === undefined) continue;
    for (const at of block)
      for (let channel = 0; channel < 3; channel++) {
        const difference = Math.abs((data[at * 3 + channel] ?? 0) - (data[paper * 3 + channel] ?? 0));
        contrast[at] = Math.max(contrast[at] ?? 0, difference);
      }
  }
  let hasFaint = false;
  for (const cell of squares(pixels, cellPixels)) {
    const strongest = Math.max(...cell.map((at) => contrast[at] ?? 0));
    hasFaint ||= strongest > 0 && strongest < faintContrast;
    for (const at of cell) contrast[at] = 255 - (255 * (contrast[at] ?? 0)) / Math.max(strongest, 1);
  }
  return hasFaint ? contrast : undefined;
}

/** A pixel of the commonest colour. */
function paperOf(data: Uint8Array, block: readonly number[]): number | undefined {
  const counts = new Map<number, number>();
  for (const at of block) {
    const colour = ((data[at * 3] ?? 0) << 16) | ((data[at * 3 + 1] ?? 0) << 8) | (data[at * 3 + 2] ?? 0);
    const count = (counts.get(colour) ?? 0) + 1;
    if (count >= block.length * minPaperShare) return at;
    counts.set(colour, count);
  }
  return undefined;
}

/** The places of the pixels of each square. */
function* squares({ width, height }: Pixels, side: number): Generator<number[]> {
  for (let top = 0; top < height; top += side)
    for (let left = 0; left < width; left += side) {
      const places: number[] = [];
      for (let y = top; y < Math.min(top + side, height); y++)
        for (let x = left; x < Math.min(left + side, width); x++) places.push(y * width + x);
      yield places;
    }
}
