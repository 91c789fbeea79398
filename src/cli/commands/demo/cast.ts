import type { Caller } from './demo-service.js';
import { fileURLToPath } from 'node:url';

export const alice = 'alice@example.com';
export const bob = 'bob@example.com';
export const carol = 'carol@example.com';
export const attacker = 'attacker@example.com';

export const alicesAgent: Caller = { subject: alice, roles: ['agent'], agent: 'assistant' };
export const bobsAgent: Caller = { subject: bob, roles: ['agent'], agent: 'assistant' };
export const carolsAgent: Caller = { subject: carol, roles: ['agent'], agent: 'assistant' };
export const backOffice: Caller = { subject: 'backoffice', roles: ['backoffice'] };
export const orchestrator: Caller = { subject: 'orchestrator', roles: ['orchestrator'] };
export const finance: Caller = { subject: 'finance@example.com', roles: ['finance'] };
export const auditor: Caller = { subject: 'auditor', roles: ['auditor'] };
export const operator: Caller = { subject: 'operator@example.com', roles: ['operator'] };
/** Holds every human role, so the console shows them all of its pages. */
export const visitor: Caller = {
  subject: 'you@example.com',
  roles: ['auditor', 'finance', 'operator', 'customer'],
};

export const demoContractDir = fileURLToPath(new URL('../../../../contracts/payments', import.meta.url));
export const bankingContractDir = fileURLToPath(new URL('../../../../contracts/banking', import.meta.url));
export const contactsContractDir = fileURLToPath(new URL('../../../../contracts/contacts', import.meta.url));
