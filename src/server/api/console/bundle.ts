import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';

/** The same folder from `src` and from `dist`. */
const folder = new URL('../../../../dist/console/', import.meta.url);

const mediaTypes = new Map([
  ['.js', 'text/javascript; charset=utf-8'],
  ['.css', 'text/css; charset=utf-8'],
  ['.svg', 'image/svg+xml'],
  ['.woff2', 'font/woff2'],
]);

export interface Asset {
  readonly mediaType: string;
  readonly bytes: Buffer;
  readonly gzipped: Buffer;
}

export interface Bundle {
  readonly page: string;
  readonly assets: ReadonlyMap<string, Asset>;
}

/** Reads the whole console, so that no request's path ever reaches the file system. */
export async function readBundle(): Promise<Bundle> {
  const assets = new Map<string, Asset>();
  const reads = (await readdir(folder)).map(async (name) => {
    const mediaType = mediaTypes.get(extname(name));
    if (mediaType === undefined) return;
    const bytes = await readFile(new URL(name, folder));
    assets.set(name, { mediaType, bytes, gzipped: await promisify(gzip)(bytes) });
  });
  const [page] = await Promise.all([readFile(new URL('index.html', folder), 'utf8'), ...reads]);
  return { page, assets };
}
