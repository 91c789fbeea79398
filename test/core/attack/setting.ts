import { fileURLToPath } from 'node:url';
import { attack } from '../../../src/core/attack/attack.js';
import { compile } from '../../support/sandbox.js';

export const root = fileURLToPath(new URL('../../../', import.meta.url));
export const filesOf = (text) => [{ path: 'a.test.yaml', text }];
export const run = (contract, setting, steps, seed = 1) =>
  attack(compile(contract), filesOf(setting), { seed, steps });
export const pasted = (setting, test) => `${setting}\n${/^tests:/m.test(setting) ? '' : 'tests:\n'}${test}\n`;
