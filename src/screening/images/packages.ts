// The little that is used of three optional packages, whose own types a default install lacks.
import { importOptional } from '../optional-package.js';

export interface Metadata {
  readonly width: number;
  readonly height: number;
  readonly pages?: number;
  readonly hasAlpha: boolean;
  readonly comments?: readonly { readonly text: string }[];
  readonly xmp?: Buffer;
}

export interface Image {
  metadata(): Promise<Metadata>;
  flatten(options: { background: string }): Image;
  toColourspace(space: 'srgb'): Image;
  resize(options: { width: number }): Image;
  raw(): Image;
  png(options: { compressionLevel: number }): Image;
  toBuffer(options: {
    resolveWithObject: true;
  }): Promise<{ data: Buffer; info: { width: number; height: number } }>;
}

export interface Packages {
  readonly sharp: (bytes: Uint8Array, options: object) => Image;
  readonly recognise: (png: Buffer) => Promise<string>;
}

interface Tesseract {
  createWorker(
    language: string,
    engine: undefined,
    options: object,
  ): Promise<{ recognize(png: Buffer, options: object): Promise<{ data: { text: string } }> }>;
}

/** Mode 3 finds the page's layout. The default takes it for one block, and drops lines that are much smaller. */
const parameters = { tessedit_pageseg_mode: '3', user_defined_dpi: '300' };

export async function loadPackages(): Promise<Packages> {
  const [sharp, tesseract, english] = await Promise.all([
    load<Packages['sharp']>('sharp'),
    load<Tesseract>('tesseract.js'),
    load<{ langPath: string }>('@tesseract.js-data/eng'),
  ]);
  const options = {
    // The language comes from its package, so nothing is downloaded or written.
    langPath: english.langPath,
    cacheMethod: 'none',
    // Without a handler, a failure is thrown where nothing can catch it. Its task is rejected in any case.
    errorHandler: () => undefined,
  };
  let worker: ReturnType<Tesseract['createWorker']> | undefined;
  return {
    sharp,
    recognise: async (png) => {
      worker ??= tesseract.createWorker('eng', undefined, options);
      return (await (await worker).recognize(png, parameters)).data.text;
    },
  };
}

async function load<Exports>(name: string): Promise<Exports> {
  const advice =
    'Reading images needs `npm install --save-prod sharp tesseract.js@7 @tesseract.js-data/eng`.';
  return (await importOptional<{ default: Exports }>(name, advice)).default;
}
