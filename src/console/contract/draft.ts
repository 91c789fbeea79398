import { cleanText } from '../../core/contract/diagnostic.js';
import { createKeptStore } from '../session/personal-store.js';
import { session } from '../session/session.js';
import type { SourceFile } from '../../core/contract/contract.js';
import type { ContractVersion } from '../../server/api/contracts/contracts.schemas.js';
import type { Choice } from './use-analysis.js';

export interface Draft {
  readonly base: ContractVersion;
  readonly files: readonly SourceFile[];
  readonly choice?: Choice;
  /** Undefined until the sample for `choice` has come. It then stays put, so that it does not adapt to a rule that is being tried. */
  readonly trial?: string;
  /** By `choiceKey`: the proposals that were edited, which come back with their role and action. */
  readonly editedTrials?: Readonly<Record<string, string | undefined>>;
}

/** It lasts as long as the tab, so another page, a reload or a new sign-in loses no edits. */
export const draft = createKeptStore<Draft>('draft');

export function changeDraft(changes: Partial<Draft>): void {
  const current = draft.get();
  if (current) draft.set({ ...current, ...changes });
}

export function chooseTrial(choice: Choice): void {
  changeDraft({ choice, trial: draft.get()?.editedTrials?.[choiceKey(choice)] });
}

/** With no text, the edits are dropped and a new sample is asked for. */
export function editTrial(choice: Choice | undefined, trial: string | undefined): void {
  const editedTrials = { ...draft.get()?.editedTrials, ...(choice && { [choiceKey(choice)]: trial }) };
  changeDraft({
    choice: choice && trial === undefined ? { ...choice } : draft.get()?.choice,
    trial,
    editedTrials,
  });
}

function choiceKey({ role, action }: Choice): string {
  return `${role} ${action}`;
}

/** Moves the draft onto the active version, unless that would drop an edit. Tests and proposals stay. */
export function followActive(active: ContractVersion): void {
  const current = draft.get();
  if (!current) {
    draft.set({ base: active, files: active.files });
    return;
  }
  if (current.base.id === active.id) return;
  const files = current.files.filter((file) => !isTestFile(file));
  if (isEdited({ base: current.base, files }) && isEdited({ base: active, files })) return;
  changeDraft({ base: active, files: [...active.files, ...current.files.filter(isTestFile)] });
}

export function changeOf(
  { files }: ContractVersion,
  { path, text }: SourceFile,
): 'Added' | 'Changed' | undefined {
  const original = files.find((file) => file.path === path);
  if (!original) return 'Added';
  return cleanText(original.text) === cleanText(text) ? undefined : 'Changed';
}

export function isEdited({ base, files }: Draft): boolean {
  return files.length !== base.files.length || files.some((file) => changeOf(base, file));
}

export function isTestFile({ path }: SourceFile): boolean {
  return /\.test\.ya?ml$/i.test(path);
}

addEventListener('beforeunload', (event) => {
  const current = draft.get();
  const isLeavingToSignIn = !session.get().token && draft.isKept();
  if (current && isEdited(current) && !isLeavingToSignIn) event.preventDefault();
});
