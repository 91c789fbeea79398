// Reads an image's text, in the thread that `ImageReader` starts.
import { maxImagePixels } from '../../server/api/conversations/message-screen.js';
import { faintInk } from './faint-ink.js';
import { loadPackages, type Image, type Metadata, type Packages } from './packages.js';

export type ImageText = { readonly text: string; readonly isWhole: boolean } | 'too_many_pixels';

/** OCR wants letters of 20 pixels or more, and its time grows with the area. */
const maxEnlargement = 3;
const enlargedPixels = 6_000_000;
/** PNG, JPEG, GIF and WebP, which models take. Other formats never reach a decoder. */
const signature = /^(?:\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP)/s;

let loading: Promise<Packages> | undefined;

export async function readImage(base64: string): Promise<ImageText> {
  const bytes = Buffer.from(base64, 'base64');
  if (!signature.test(bytes.toString('latin1', 0, 12))) throw new Error('It is no PNG, JPEG, GIF or WebP.');
  const packages = await (loading ??= loadPackages());
  // This reads the header alone.
  const metadata = await packages.sharp(bytes, { limitInputPixels: false }).metadata();
  if (metadata.width * metadata.height > maxImagePixels) return 'too_many_pixels';
  const texts: string[] = [];
  // Which text shows through a transparent image depends on what a model's server lays it on.
  for (const background of metadata.hasAlpha ? ['white', 'black'] : ['white'])
    texts.push(
      ...(await textsShown(packages, packages.sharp(bytes, { autoOrient: true }).flatten({ background }))),
    );
  const paragraphs = [...texts.flatMap((text) => text.split('\n\n')), ...writtenIn(bytes, metadata)];
  const distinct = new Set(paragraphs.map((each) => each.trim()).filter((each) => each !== ''));
  return { text: [...distinct].join('\n'), isWhole: (metadata.pages ?? 1) === 1 };
}

/** Reads it as it is, and again with what is faint made plain. */
async function textsShown({ sharp, recognise }: Packages, image: Image): Promise<string[]> {
  const { data, info } = await image.toColourspace('srgb').raw().toBuffer({ resolveWithObject: true });
  const { width, height } = info;
  const scale = Math.min(maxEnlargement, Math.max(1, Math.sqrt(enlargedPixels / (width * height))));
  const texts: string[] = [];
  for (const pixels of [data, faintInk({ data, width, height })]) {
    if (!pixels) continue;
    const png = await sharp(pixels, { raw: { width, height, channels: pixels.length / (width * height) } })
      .resize({ width: Math.round(width * scale) })
      .png({ compressionLevel: 1 })
      .toBuffer({ resolveWithObject: true });
    texts.push(await recognise(png.data));
  }
  return texts;
}

/**
 * EXIF, IPTC and comments hold their text as it is, so runs of words are taken from anywhere in the file, in both
 * encodings that they use. Only PNG compresses text, and the decoder gives that.
 */
function writtenIn(bytes: Buffer, { comments = [], xmp }: Metadata): string[] {
  const views = [bytes.toString(), bytes.toString('utf16le'), bytes.toString('utf16le', 1)];
  const runs = views.flatMap(
    (view, at) => view.match(at === 0 ? /[^\p{C}\ufffd]{16,}/gu : /[ -~]{8,}/g) ?? [],
  );
  const worded = runs.filter((run) => /[a-z]{2} [a-z\d]{2,30} [a-z\d]|[A-Z]{2}\d{12}|\p{Lo}{8}/iu.test(run));
  return [...worded, ...comments.map(({ text }) => text), xmp?.toString() ?? ''];
}
