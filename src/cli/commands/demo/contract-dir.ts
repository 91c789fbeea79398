import { fileURLToPath } from 'node:url';

export const demoContractDir = fileURLToPath(new URL('../../../../contracts/payments', import.meta.url));
export const bankingContractDir = fileURLToPath(new URL('../../../../contracts/banking', import.meta.url));
