import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { compileContract } from '../../../core/compile.js';
import type { Contract, SourceFile } from '../../../core/contract/contract.js';
import { compareText } from '../../../core/contract/diagnostic.js';
import { formatDiagnostics } from '../../../core/contract/format-diagnostics.js';
import { CountersignError } from '../../../core/error.js';
import { isDatabaseOutage } from '../../../server/platform/errors/database-outage.js';
import type { Service } from '../../../service.js';
import { readContractFiles } from '../../contract-folder.js';
import { visible } from '../../terminal.js';

const pollIntervalMs = 200;
const kept = 'The last good contract stays active.';

interface Watch {
  readonly dir: string;
  /** What the folder held at the start. */
  readonly loaded: Contract;
  readonly service: Pick<Service, 'reload'>;
  readonly signal: AbortSignal;
  readonly print: (text: string) => void;
}

/** The folder's files, or why they cannot be read. */
type FolderState = readonly SourceFile[] | string;

/**
 * Reloads until `signal` aborts. It rereads the folder, which is small, because file events miss
 * swapped links and mounted volumes. A change is taken up once two reads in a row agree, so that a half-saved folder is not.
 */
export async function watchContract({ dir, loaded, service, signal, print }: Watch): Promise<void> {
  print(`Watching ${visible(dir)} for changes.`);
  let handled: FolderState = loaded.files;
  let last: FolderState = handled;
  while (await setTimeout(pollIntervalMs, true, { signal }).catch(() => false)) {
    const state = await read(dir);
    if (isDeepStrictEqual(state, last) && !isDeepStrictEqual(state, handled)) {
      try {
        print(await reload(state, service));
      } catch (error) {
        // The save is not lost: it is tried until the database is back.
        if (isDatabaseOutage(error)) continue;
        const message = error instanceof Error ? error.message : String(error);
        print(`${message.split('\n').map(visible).join('\n')}\n${kept}`);
      }
      handled = state;
    }
    last = state;
  }
}

export function folderIgnored(folder: Contract, activeId: string | null): string {
  return [
    `The folder holds ${folder.id}, which differs from the active contract ${String(activeId)}.`,
    'Once `countersign publish` has been used on a database, a folder no longer replaces its contract. Publish it to activate it.',
  ].join('\n');
}

async function read(dir: string): Promise<FolderState> {
  try {
    return (await readContractFiles(dir)).sort((a, b) => compareText(a.path, b.path));
  } catch (error) {
    if (error instanceof CountersignError) return error.message;
    throw error;
  }
}

async function reload(state: FolderState, service: Watch['service']): Promise<string> {
  if (typeof state === 'string') return `${state}\n${kept}`;
  const compiled = compileContract(state);
  if ('diagnostics' in compiled) return `${formatDiagnostics(compiled.diagnostics, state)}\n${kept}`;
  const { contract } = compiled;
  const { outcome, previous } = await service.reload(contract);
  if (outcome === 'ignored') return folderIgnored(contract, previous);
  return outcome === 'activated'
    ? `Reloaded: contract ${contract.id}`
    : 'The folder means the same as the active contract.';
}
