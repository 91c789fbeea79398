import { api, path, type Listing } from '../api/api.js';
import { useResource, type Resource } from '../api/hooks.js';
import type { HistoryItem, ContractVersion } from '../../server/api/contracts/contracts.schemas.js';

export const howLabels: Record<HistoryItem['how'], string> = {
  publish: 'Published',
  start: 'Loaded at start-up',
  watch: 'Reloaded from its folder',
  force: 'Forced at start-up',
};

export function loadVersion(id: string, signal?: AbortSignal): Promise<ContractVersion> {
  return api.get(path`/v1/contracts/${id}`, { signal });
}

export function loadHistory(cursor: string | null, signal?: AbortSignal): Promise<Listing<HistoryItem>> {
  return api.get('/v1/contracts', { query: { cursor }, signal });
}

const refreshMs = 5000;

/** The newest activations, kept fresh. The first is of the active version. */
export function useHistory(): Resource<Listing<HistoryItem>> {
  return useResource((signal) => loadHistory(null, signal), [], { refreshMs });
}

/** The version's activation at this position in the log or, with none, its latest. */
export async function findActivation(
  id: string,
  position: string | null,
  signal: AbortSignal,
): Promise<HistoryItem | undefined> {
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
