import { once } from 'node:events';
import { Command, InvalidArgumentError } from 'commander';
import { CountersignError } from '../../../core/error.js';
import { readSettings } from '../../../server/platform/settings/settings.js';
import { defaultDataDir } from '../../../store/data-dir.js';
import { readPort, restartOption, defaultPort } from '../../options.js';
import { keepServiceSmall, optimiseSooner, stopSignal } from '../../process.js';
import { welcome } from './welcome.js';

interface ServeOptions {
  readonly contracts?: string;
  readonly forceContracts?: boolean;
  readonly restart?: string[];
  readonly watch?: boolean;
  readonly data: string;
  readonly port: number;
  readonly host: string;
}

export function serveCommand(): Command {
  return new Command('serve')
    .description('run the service')
    .option(
      '--contracts <dir>',
      'contract folder to activate (default: the contract already active)',
      readText,
    )
    .option('--watch', 'activate the contract folder again whenever it is saved')
    .option('--force-contracts', 'activate the contract folder at start even over a published contract')
    .addOption(restartOption())
    .option('--data <dir>', 'folder for the private database and local keys', readText, defaultDataDir)
    .option('--port <number>', 'port to listen on; 0 takes a free one', readPort, defaultPort)
    .option('--host <address>', 'address to listen on', readText, '127.0.0.1')
    .action(serve);
}

async function serve(options: ServeOptions): Promise<void> {
  const { contracts, forceContracts: force, restart, watch, data: dataDir, host, port } = options;
  if (contracts === undefined && (watch || force || restart)) {
    const option = watch ? '--watch' : force ? '--force-contracts' : '--restart';
    throw new CountersignError('usage', `${option} needs --contracts DIR.`);
  }
  const signal = stopSignal();
  // On a terminal the welcome says what the routine log lines would, and they would only bury it.
  const defaults = process.stderr.isTTY ? { COUNTERSIGN_LOG_LEVEL: 'warn' } : {};
  const settings = readSettings({ ...defaults, ...process.env });
  keepServiceSmall();
  optimiseSooner();
  const { loadStoredContract } = await import('../../contract-folder.js');
  const contract = contracts === undefined ? undefined : await loadStoredContract(contracts);
  const { startService } = await import('../../../service.js');
  const { createLogger } = await import('../../../server/platform/telemetry/logger.js');
  const logger = createLogger(settings.logLevel);

  const service = await startService({
    contract,
    force,
    restart,
    dataDir,
    host,
    port,
    settings,
    logger,
    signal,
  }).catch((error: unknown) => {
    // Ctrl-C reaches the programs that the start runs too, so it may fail in any way.
    if (!signal.aborted) throw error;
  });
  if (!service) return;

  process.stdout.write(welcome(service, dataDir, settings.identity));
  if (contracts !== undefined && contract) {
    const { folderIgnored, watchContract } = await import('./watch-contract.js');
    if (contract.id !== service.contract.id)
      process.stdout.write(`\n${folderIgnored(contract, service.contract.id)}\n`);
    if (watch) {
      const print = (text: string): void => void process.stdout.write(`\n${text}\n`);
      await watchContract({ dir: contracts, loaded: contract, service, signal, print });
    }
  }
  if (!signal.aborted) await once(signal, 'abort');
  logger.info('stopping');
  await service.close();
  logger.info('stopped');
}

/** An unset shell variable would otherwise mean every interface, or the current folder. */
function readText(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}
