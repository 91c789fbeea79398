import { createHash, randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rm, unlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const linkLifetimeMinutes = 5;
const secretBytes = 32;
const expiryBytes = 6;

/**
 * Leaves a token that is already signed in the data folder, for whoever first presents the link's secret.
 * The secret is in the fragment, which a browser sends to no server or proxy.
 */
export async function createLink(dataDir: string, serviceUrl: string, token: string): Promise<string> {
  const folder = folderOf(dataDir);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) {
    if (Number.parseInt(name) <= Date.now()) await rm(join(folder, name), { force: true });
  }
  const secret = randomBytes(expiryBytes + secretBytes);
  secret.writeUIntBE(Date.now() + linkLifetimeMinutes * 60_000, 0, expiryBytes);
  await writeFile(pathOf(dataDir, secret), token, { mode: 0o600, flag: 'wx' });
  return new URL(`/console#link=${secret.toString('base64url')}`, serviceUrl).href;
}

/** The link's token, once. Of several who ask at the same time, only one can delete its file. */
export async function redeemLink(dataDir: string, secretText: string): Promise<string | undefined> {
  const secret = Buffer.from(secretText, 'base64url');
  if (secret.length !== expiryBytes + secretBytes) return undefined;
  const path = pathOf(dataDir, secret);
  try {
    const token = await readFile(path, 'utf8');
    await unlink(path);
    return Date.now() < expiresAtMs(secret) ? token : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function folderOf(dataDir: string): string {
  return join(dataDir, 'console-links');
}

/** The hash covers the expiry, so a secret with a later one names no file. */
function pathOf(dataDir: string, secret: Buffer): string {
  const hash = createHash('sha256').update(secret).digest('hex');
  return join(folderOf(dataDir), `${expiresAtMs(secret)}-${hash}`);
}

function expiresAtMs(secret: Buffer): number {
  return secret.readUIntBE(0, expiryBytes);
}
