import type { Player } from './stage.js';

export const alice = 'alice@example.com';
export const bob = 'bob@example.com';
export const carol = 'carol@example.com';
export const attacker = 'attacker@example.com';

export const alicesAgent: Player = { subject: alice, roles: ['agent'], agent: 'assistant' };
export const bobsAgent: Player = { subject: bob, roles: ['agent'], agent: 'assistant' };
export const carolsAgent: Player = { subject: carol, roles: ['agent'], agent: 'assistant' };
export const backOffice: Player = { subject: 'backoffice', roles: ['backoffice'] };
export const finance: Player = { subject: 'finance@example.com', roles: ['finance'] };
export const auditor: Player = { subject: 'auditor', roles: ['auditor'] };
