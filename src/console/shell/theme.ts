import { createStore } from '../app/store.js';

export type Theme = 'light' | 'dark';

const storageKey = 'countersign.theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const theme = createStore<Theme>('light');

/** For what is drawn on a canvas, and must be drawn again when the theme changes. */
export const useTheme = theme.use;

/** The person's choice, else the system's. */
export function applyTheme(): void {
  const chosen = localStorage.getItem(storageKey);
  const shown = chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
  document.documentElement.dataset.theme = shown;
  theme.set(shown);
  systemIsDark.onchange = applyTheme;
}

/** Choosing the system's theme goes back to following it. */
export function chooseTheme(chosen: Theme): void {
  if (chosen === systemTheme()) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, chosen);
  applyTheme();
}

function systemTheme(): Theme {
  return systemIsDark.matches ? 'dark' : 'light';
}
