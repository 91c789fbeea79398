const maxMaskLength = 48;
const maxShownCharacters = 6;
const separators = new Set('@.-/:, ');
const showable = /^[\p{L}\p{N}]$/u;

/**
 * Keeps a value's form and shows at most a quarter of it, separators included: the separators if
 * they all fit, then the first character, then the last ones.
 */
export function mask(text: string, whole = false): string {
  const characters = Array.from(text.slice(0, 2 * maxMaskLength + 1));
  const cut = characters.length > maxMaskLength;
  const kept = characters.slice(0, maxMaskLength);
  const shown = new Set<number>();
  const budget = whole ? 0 : Math.min(Math.floor(kept.length / 4), maxShownCharacters);

  const places = [...kept.keys()];
  const separatorPlaces = places.filter((place) => separators.has(kept[place] ?? ''));
  if (separatorPlaces.length <= budget) for (const place of separatorPlaces) shown.add(place);
  for (const place of [0, ...(cut ? [] : places.slice(-4).reverse())]) {
    if (shown.size < budget && showable.test(kept[place] ?? '')) shown.add(place);
  }
  return kept.map((character, place) => (shown.has(place) ? character : '*')).join('') + (cut ? '…' : '');
}
