import type { Operation } from './contract.js';

export const operations: readonly Operation[] = ['create', 'update', 'delete'];
export const defaultCheckOperations: readonly Operation[] = ['create', 'update'];
