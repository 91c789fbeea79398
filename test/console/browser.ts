import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { chromium, type Browser, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';

const browserNames = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const macBrowser = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const actionTimeoutMs = 20_000;

export const wide = { width: 1360, height: 860 };
export const narrow = { width: 390, height: 800 };

/**
 * One Chromium for a test file. After each test its pages are closed, and the test fails if one of them
 * threw, broke the content security policy or asked another host for anything.
 */
export function useBrowser({ backForwardCache = false } = {}) {
  let browser: Browser | undefined;
  const faults: string[] = [];

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findBrowser(),
      args: ['--disable-gpu', '--disable-quic'],
      ignoreDefaultArgs: backForwardCache ? ['--disable-back-forward-cache'] : [],
    });
  });
  afterEach(async () => {
    for (const context of browser?.contexts() ?? []) await context.close();
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  /** Opens `url` in a browser profile of its own, signed in if a token is given. */
  async function open(url: string, token?: string, viewport = wide, timezoneId = 'UTC'): Promise<Page> {
    if (!browser) throw new Error('The browser has not started.');
    const context = await browser.newContext({ viewport, locale: 'en-GB', timezoneId });
    context.setDefaultTimeout(actionTimeoutMs);
    context.on('weberror', (error) => faults.push(String(error.error())));
    context.on('console', (message) => {
      if (/Content Security Policy|Trusted(HTML|Script)/i.test(message.text())) faults.push(message.text());
    });
    await context.route(
      ({ hostname }) => hostname !== '127.0.0.1' && hostname !== 'localhost',
      (route) => {
        faults.push(`Asked for ${route.request().url()}`);
        return route.abort();
      },
    );
    const page = await context.newPage();
    if (token) {
      await page.goto(new URL('/healthz', url).href);
      await page.evaluate((value) => sessionStorage.setItem('countersign.token', value), token);
    }
    await page.goto(url);
    return page;
  }

  return { open };
}

/** No axe violation in the page as it stands, light or dark, and nothing wider than the window. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const theme of ['dark', 'light'] as const) {
    await useTheme(page, theme);
    const { violations } = await new AxeBuilder({ page }).analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${theme}, ${id}: ${html}`));
    expect(found).toEqual([]);
  }
  expect(await page.evaluate('document.documentElement.scrollWidth - innerWidth')).toBeLessThanOrEqual(0);
}

/** If SCREENSHOTS names a folder, saves the page there: wide and narrow, light and dark. */
export async function saveScreenshots(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  const viewport = page.viewportSize() ?? wide;
  for (const [size, dimensions] of Object.entries({ wide, narrow })) {
    await page.setViewportSize(dimensions);
    for (const theme of ['dark', 'light'] as const) {
      await useTheme(page, theme);
      await page.screenshot({ path: join(folder, `${name}-${size}-${theme}.png`), fullPage: true });
    }
  }
  await page.setViewportSize(viewport);
}

async function useTheme(page: Page, colorScheme: 'light' | 'dark'): Promise<void> {
  await page.emulateMedia({ colorScheme });
  await page.locator(`html[data-theme=${colorScheme}]`).waitFor({ state: 'attached' });
}

function findBrowser(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = browserNames.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM_PATH ?? [...onPath, macBrowser].find((path) => existsSync(path));
  if (found) return found;
  throw new Error(
    "The console's tests need Chromium or Chrome, and none was found. Install one (on Debian: " +
      '`sudo apt-get install chromium`), or set CHROMIUM_PATH to its executable. ' +
      "To run the other tests alone: npm test -- --exclude 'test/console/**'",
  );
}
