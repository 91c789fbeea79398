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
  const length = Math.min(characters.length, maxMaskLength);
  const masked = new Array<string>(length).fill('*');
  let budget = whole ? 0 : Math.min(Math.floor(length / 4), maxShownCharacters);
  const show = (place: number): void => {
    masked[place] = characters[place] ?? '*';
    budget -= 1;
  };

  const separatorPlaces: number[] = [];
  for (let place = 0; place < length; place++)
    if (separators.has(characters[place] ?? '')) separatorPlaces.push(place);
  if (separatorPlaces.length <= budget) separatorPlaces.forEach(show);
  for (const place of cut ? [0] : [0, length - 1, length - 2, length - 3, length - 4]) {
    if (budget > 0 && masked[place] === '*' && showable.test(characters[place] ?? '')) show(place);
  }
  return masked.join('') + (cut ? '…' : '');
}
