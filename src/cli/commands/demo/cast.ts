import type { Player } from './stage.js';

export const alice = 'alice@example.com';
export const bob = 'bob@example.com';
export const carol = 'carol@example.com';
export const attacker = 'attacker@example.com';

export const alicesAgent: Player = { subject: alice, roles: ['agent'], agent: 'assistant' };
export const bobsAgent: Player = { subject: bob, roles: ['agent'], agent: 'assistant' };
export const carolsAgent: Player = { subject: carol, roles: ['agent'], agent: 'assistant' };
export const backOffice: Player = { subject: 'backoffice', roles: ['backoffice'] };
export const orchestrator: Player = { subject: 'orchestrator', roles: ['orchestrator'] };
export const finance: Player = { subject: 'finance@example.com', roles: ['finance'] };
export const auditor: Player = { subject: 'auditor', roles: ['auditor'] };
export const operator: Player = { subject: 'operator@example.com', roles: ['operator'] };
/** Holds every human role, so the console shows them all of its pages. */
export const visitor: Player = {
  subject: 'you@example.com',
  roles: ['auditor', 'finance', 'operator', 'customer'],
};
