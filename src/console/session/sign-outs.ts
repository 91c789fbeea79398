const storageKey = 'countersign.last-sign-out';

/**
 * Names the browser's latest sign-out. A message would miss a tab that is asleep, closed or on another
 * site. So a tab and each of its history entries note this name, and are void once it has changed.
 */
export function lastSignOut(): string {
  return localStorage.getItem(storageKey) ?? '';
}

export function recordSignOut(): void {
  localStorage.setItem(storageKey, crypto.getRandomValues(new Uint32Array(2)).join('-'));
}
