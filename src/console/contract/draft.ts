import { cleanText } from '../../core/contract/diagnostic.js';
import { createPersonalStore } from '../session/personal-store.js';
import type { SourceFile } from '../../core/contract/contract.js';
import type { ContractVersion } from '../../server/api/contracts/contracts.schemas.js';
import type { Choice } from './use-analysis.js';

export interface Draft {
  readonly base: ContractVersion;
  readonly files: readonly SourceFile[];
  readonly choice?: Choice;
  /** Undefined until the sample for `choice` has come. It then stays put, so that it does not adapt to a rule that is being tried. */
  readonly trial?: string;
}

/** It outlives the page, so a look at another page of the console loses no edits. */
export const draft = createPersonalStore<Draft | undefined>(undefined);

export function changeDraft(changes: Partial<Draft>): void {
  const current = draft.get();
  if (current) draft.set({ ...current, ...changes });
}

export function isEdited({ base, files }: Draft): boolean {
  const texts = new Map(base.files.map(({ path, text }) => [path, cleanText(text)]));
  return files.length !== texts.size || files.some(({ path, text }) => texts.get(path) !== cleanText(text));
}

export function isTestFile({ path }: SourceFile): boolean {
  return /\.test\.ya?ml$/i.test(path);
}

addEventListener('beforeunload', (event) => {
  const current = draft.get();
  if (current && isEdited(current)) event.preventDefault();
});
