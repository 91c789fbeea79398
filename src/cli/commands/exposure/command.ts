import { Command } from 'commander';
import { exposureOf } from '../../../core/analysis/exposure/exposure.js';
import { changesOf } from '../../../core/analysis/exposure/changes.js';
import type { ActionExposure, Exposure } from '../../../core/analysis/exposure/exposure-report.js';
import { CountersignError } from '../../../core/error.js';
import { loadContract, loadStoredContract } from '../../contract-folder.js';
import { actionText, detailsText } from './report-text.js';
import { changesText, summaryText } from './summary-text.js';
import { visible, visibleJson } from '../../terminal.js';

export function exposureCommand(): Command {
  return new Command('exposure')
    .description('Show the most that a fully hijacked agent can do with no person involved')
    .argument('<dir>', "the contract's folder")
    .option('--details', 'also show every action, read, waiver and warning')
    .option('--action <name>', 'show one action in detail')
    .option(
      '--against <old-dir>',
      'list what widens and tightens since this contract, and exit with 1 if anything does',
    )
    .option('--json', 'print the result as JSON')
    .action(report);
}

interface ExposureOptions {
  readonly against?: string;
  readonly json?: boolean;
  readonly details?: boolean;
  readonly action?: string;
}

async function report(dir: string, { against, json, details, action }: ExposureOptions): Promise<void> {
  const contract = await loadContract(dir);
  if (against === undefined) {
    const exposure = exposureOf(contract);
    const shown = action === undefined ? undefined : actionNamed(exposure, action);
    const text = shown
      ? actionText(shown)
      : details
        ? `${summaryText(exposure.summary, true)}\n\n${detailsText(exposure)}`
        : `${summaryText(exposure.summary)}\n\nFor the details, add --details or --action NAME.`;
    process.stdout.write(`${json ? visibleJson(shown ?? exposure) : text}\n`);
    return;
  }
  const changes = changesOf(await loadStoredContract(against), contract);
  const text = json ? visibleJson({ ...exposureOf(contract), ...changes }) : changesText(changes);
  process.stdout.write(`${text}\n`);
  if (changes.widenings.length > 0) process.exitCode = 1;
}

function actionNamed({ actions }: Exposure, name: string): ActionExposure {
  const found = actions.find(({ action }) => action === name);
  if (found) return found;
  const held = actions.map(({ action }) => action).join(', ') || 'none';
  throw new CountersignError('unknown_action', `No agent role holds ${visible(name)}. Agents hold: ${held}.`);
}
