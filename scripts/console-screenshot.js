// Takes the README's picture of the console, on the demo's traffic. Run `npm run build` first.
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { visitor } from '../dist/cli/commands/demo/cast.js';
import { startFilledDemo } from '../dist/cli/commands/demo/filled-demo.js';
import { signLocalToken } from '../dist/server/platform/identity/local-token.js';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH ?? '/usr/bin/chromium' });
const demo = await startFilledDemo();
try {
  const { token } = await signLocalToken(demo.dataDir, { ...visitor, lifetimeSeconds: 600 });
  const page = await browser.newPage({
    viewport: { width: 1440, height: 960 },
    locale: 'en-GB',
    timezoneId: 'UTC',
  });
  await page.addInitScript(`sessionStorage.setItem('countersign.token', ${JSON.stringify(token)})`);
  await page.goto(`${demo.url}/console/denials`, { waitUntil: 'networkidle' });
  await page.getByRole('button', { name: 'Log verifies' }).waitFor();
  await page.screenshot({ path: join(import.meta.dirname, '../docs/console.png') });
} finally {
  await browser.close();
  await demo.close();
}
