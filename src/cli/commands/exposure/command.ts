import { Command } from 'commander';
import { exposureOf } from '../../../core/analysis/exposure/exposure.js';
import { wideningsOf } from '../../../core/analysis/exposure/widenings.js';
import { loadContract, loadStoredContract } from '../../contract-folder.js';
import { exposureText, wideningsText } from './report-text.js';
import { visibleJson } from '../../terminal.js';

export function exposureCommand(): Command {
  return new Command('exposure')
    .description('Show the most that a fully hijacked agent can do with no person involved')
    .argument('<dir>', "the contract's folder")
    .option('--against <old-dir>', 'list what widens since this contract, and exit with 1 if anything does')
    .option('--json', 'print the result as JSON')
    .action(report);
}

async function report(dir: string, { against, json }: { against?: string; json?: boolean }): Promise<void> {
  const contract = await loadContract(dir);
  if (against === undefined) {
    const exposure = exposureOf(contract);
    process.stdout.write(`${json ? visibleJson(exposure) : exposureText(exposure)}\n`);
    return;
  }
  const widenings = wideningsOf(await loadStoredContract(against), contract);
  const text = json ? visibleJson({ ...exposureOf(contract), widenings }) : wideningsText(widenings);
  process.stdout.write(`${text}\n`);
  if (widenings.length > 0) process.exitCode = 1;
}
