import { compileContract } from '../contract/compile.js';
import type { Contract, Draw, Limit, LimitSource } from '../contract/contract.js';
import { wideningsOf, type Widening } from '../contract/exposure/widenings.js';
import { nameOfSource } from '../contract/limit-scope.js';
import type { ContractVersion } from '../publishing/contract-history.js';
import { uncountedDraws } from '../store/refit.js';
import { contractDiff } from './contract-diff.js';
import { wideningsText } from './exposure-text.js';

export interface Preview {
  /** Empty if the two mean the same. */
  readonly diff: string;
  /** `null` if this version of the command cannot compile the active contract. */
  readonly widenings: readonly Widening[] | null;
  readonly warnings: readonly string[];
}

const lockOutWarning =
  'No role in the new contract holds contract.publish, so nobody could publish again. The way back is `countersign serve --contracts DIR --force-contracts`.';

export function previewOf(active: ContractVersion, next: Contract): Preview {
  const publishable = [...next.roles.values()].some(({ grants }) => grants.has('contract.publish'));
  const old = compileContract(active.files);
  return {
    diff: active.id === next.id ? '' : contractDiff(active.files, next.files),
    widenings: 'contract' in old ? wideningsOf(old.contract, next) : null,
    warnings: [
      ...(publishable ? [] : [lockOutWarning]),
      ...uncountedDraws('contract' in old ? old.contract : undefined, next).map(uncountedWarning),
      ...('contract' in old ? restartWarnings(old.contract, next) : []),
    ],
  };
}

/** A limit's history is kept by its source, key and roles, so renaming an action frees its budget once. */
function restartWarnings(previous: Contract, next: Contract): string[] {
  const historyOf = ({ measure, roles }: Limit, source: LimitSource): string =>
    JSON.stringify([measure, roles, nameOfSource(source), source.per.map(({ canonical }) => canonical)]);
  const kept = new Set(
    previous.limits.flatMap((limit) => limit.sources.map((each) => historyOf(limit, each))),
  );
  return next.limits
    .filter(({ name }) => previous.limits.some((limit) => limit.name === name))
    .flatMap((limit) =>
      limit.sources
        .filter((source) => !kept.has(historyOf(limit, source)))
        .map(
          (source) =>
            `The limit ${limit.name} starts afresh for ${nameOfSource(source)}: what was used under another name, key or roles is not counted.`,
        ),
    );
}

function uncountedWarning({ entity, field, anchorEntity, anchorField }: Draw): string {
  return `Calls of ${entity} made without this draws_down are not counted: the total of ${field} against ${anchorEntity}.${anchorField} starts at zero, or where an earlier contract left it.`;
}

export function describePreview({ diff, widenings, warnings }: Preview): string {
  return [
    diff || 'The folder means the same as the active contract.',
    widenings
      ? wideningsText(widenings)
      : 'What this widens is unknown: this version of countersign cannot compile the active contract.',
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n\n');
}
