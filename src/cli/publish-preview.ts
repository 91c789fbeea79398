import type { Contract } from '../contract/contract.js';
import type { ContractVersion } from '../publishing/contract-history.js';
import { contractDiff } from './contract-diff.js';

export interface Preview {
  /** Empty if the two mean the same. */
  readonly diff: string;
  readonly warnings: readonly string[];
}

const lockOutWarning =
  'No role in the new contract holds contract.publish, so nobody could publish again. The way back is `countersign serve --contracts DIR --force-contracts`.';

export function previewOf(active: ContractVersion, next: Contract): Preview {
  const publishable = [...next.roles.values()].some(({ grants }) => grants.has('contract.publish'));
  return {
    diff: active.id === next.id ? '' : contractDiff(active.files, next.files),
    warnings: publishable ? [] : [lockOutWarning],
  };
}

export function describePreview({ diff, warnings }: Preview): string {
  return [
    diff || 'The folder means the same as the active contract.',
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n\n');
}
