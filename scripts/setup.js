// Makes a clone ready to run: installs what the lock file lists, if anything is missing, and builds.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

process.chdir(join(import.meta.dirname, '..'));

if (!isInstalled()) {
  console.error('Installing dependencies…');
  const { status } = spawnSync('npm', ['install', '--no-save', '--include=dev', '--no-audit', '--no-fund'], {
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) process.exit(1);
}
await import('./build.js');

function isInstalled() {
  const receipt = 'node_modules/.package-lock.json';
  if (!existsSync(receipt)) return false;
  const installed = packagesIn(receipt);
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockFile) {
  return JSON.parse(readFileSync(lockFile, 'utf8')).packages;
}
