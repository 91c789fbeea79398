import { api, path, type Listing } from '../api/api.js';

export interface SourceFile {
  readonly path: string;
  readonly text: string;
}

export interface Version {
  readonly id: string;
  readonly active: boolean;
  readonly files: readonly SourceFile[];
  readonly suspensions: readonly Suspension[];
}

/** An error in the active version, and what is denied because of it. */
export interface Suspension {
  readonly file: string;
  readonly line: number;
  readonly message: string;
  readonly actions: readonly string[];
  readonly agents_only: boolean;
}

/** One time that a version became the active one. */
export interface Activation {
  readonly id: string;
  readonly previous: string | null;
  readonly at: string;
  readonly actor: string | null;
  readonly how: 'publish' | 'start' | 'watch' | 'force';
  readonly position: number;
  readonly restarted: readonly string[];
}

export const howLabels: Record<Activation['how'], string> = {
  publish: 'Published',
  start: 'Loaded at start-up',
  watch: 'Reloaded from its folder',
  force: 'Forced at start-up',
};

export function loadVersion(id: string, signal?: AbortSignal): Promise<Version> {
  return api.get(path`/v1/contracts/${id}`, { signal });
}

export function loadHistory(cursor: string | null, signal?: AbortSignal): Promise<Listing<Activation>> {
  return api.get('/v1/contracts', { query: { cursor }, signal });
}

/** The version's activation at this position in the log or, with none, its latest. */
export async function findActivation(
  id: string,
  position: string | null,
  signal: AbortSignal,
): Promise<Activation | undefined> {
  let cursor: string | null = null;
  do {
    const page = await loadHistory(cursor, signal);
    const found = page.items.find(
      (item) => item.id === id && (!position || String(item.position) === position),
    );
    if (found) return found;
    cursor = page.next_cursor;
  } while (cursor);
  return undefined;
}

export function shortId(id: string): string {
  return id.replace('sha256:', '').slice(0, 12);
}
