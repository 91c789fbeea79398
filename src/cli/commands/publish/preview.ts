import { compileStoredContract } from '../../../core/compile.js';
import type { Contract, Draw, SourceFile } from '../../../core/contract/contract.js';
import { changesOf, type Changes } from '../../../core/analysis/exposure/changes.js';
import type { Widening } from '../../../core/analysis/exposure/widenings.js';
import { carryBetween, roleRestartName } from '../../../core/contract/ledger/carry.js';
import { anchorName, drawsOf } from '../../../core/contract/ledger/carry-totals.js';
import type { Restart } from '../../../core/contract/ledger/restart.js';
import { reportSuspensions } from '../../../core/contract/suspension.js';
import { changesText } from '../exposure/summary-text.js';
import { describeSuspension } from '../../show.js';
import type { ContractVersion } from '../../../server/api/contracts/contracts.schemas.js';
import { changedFiles } from '../../../core/contract/changed-files.js';
import { visible } from '../../terminal.js';

export interface Preview extends Partial<Omit<Changes, 'widenings'>> {
  /** Empty if the two mean the same. */
  readonly diff: string;
  /** `null` if this version of the command cannot compile the active contract. */
  readonly widenings: readonly Widening[] | null;
  readonly warnings: readonly string[];
}

const alteredWarning =
  "The active contract's stored text no longer matches its id, so this comparison is not with what was activated.";

/** `restarts` are those that the service found. Only it knows the contracts before the active one. */
export function previewOf(active: ContractVersion, next: Contract, restarts?: readonly Restart[]): Preview {
  const compiled = compileStoredContract(active.files);
  const old = 'contract' in compiled ? compiled.contract : undefined;
  return {
    diff: active.id === next.id ? '' : contractDiff(active.files, next.files),
    ...(old ? changesOf(old, next, restarts) : { widenings: null }),
    warnings: [
      ...(old ? reportSuspensions(old) : []).map(describeSuspension),
      ...(active.altered ? [alteredWarning] : []),
      ...uncountedDraws(old, next).map(uncountedWarning),
      ...[...next.roles.values()]
        .filter(({ name, kind }) => kind !== 'agent' && old?.roles.get(name)?.kind === 'agent')
        .filter(({ name }) => !restarts?.some((restart) => restart.name === roleRestartName(name)))
        .map(({ name }) => rekindedWarning(name)),
    ],
  };
}

/** Inputs that begin to draw, or draw on a new anchor. Inputs are not stored, so no past call can be counted. */
function uncountedDraws(old: Contract | undefined, next: Contract): Draw[] {
  const carried = new Set(old ? drawsOf(old).map(anchorName) : []);
  const anchors = old ? carryBetween(old, next).ledger.anchors : [];
  return drawsOf(next).filter((draw) => {
    const { entity, field, anchorEntity, anchorField, byAction } = draw;
    const anchor = anchors.find((each) => each.owner === anchorEntity && each.field === anchorField);
    const before = old?.actions.get(entity);
    const ranUncounted =
      before?.kind === 'named' &&
      before.input.fields.has(field) &&
      !before.input.draws.some((each) => each.field === field);
    return byAction && (ranUncounted || !anchor?.accounts.some((account) => carried.has(account)));
  });
}

function uncountedWarning(draw: Draw): string {
  return `Calls of ${draw.entity} made without this draws_down are not counted: the total of ${draw.field} against ${anchorName(draw)} starts at zero, or where an earlier contract left it.`;
}

function rekindedWarning(role: string): string {
  return `${role} was an agent role, so a token that holds it stays an agent's, and the role grants it nothing. Give the new role another name, or once no agent holds this one, pass --restart ${roleRestartName(role)}.`;
}

export function describePreview({
  diff,
  moves = [],
  widenings,
  tightenings = [],
  warnings,
}: Preview): string {
  return [
    diff || 'The folder means the same as the active contract.',
    widenings
      ? changesText({ moves, widenings, tightenings })
      : 'What this widens is unknown: this version of countersign cannot compile the active contract.',
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n\n');
}

/** A unified diff that is safe to print. */
function contractDiff(old: readonly SourceFile[], next: readonly SourceFile[]): string {
  return changedFiles(old, next)
    .flatMap(({ path, fate, hunks }) => [
      `--- ${fate === 'Added' ? '/dev/null' : `active/${path}`}`,
      `+++ ${fate === 'Removed' ? '/dev/null' : `new/${path}`}`,
      ...hunks.flatMap(({ range, lines }) => [
        range
          ? `@@ -${range.oldStart},${range.oldLines} +${range.newStart},${range.newLines} @@`
          : '@@ the whole file @@',
        ...lines,
      ]),
    ])
    .map(visible)
    .join('\n');
}
