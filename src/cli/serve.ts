import { once } from 'node:events';
import { Command, InvalidArgumentError } from 'commander';
import { readSettings } from '../settings.js';
import { defaultDataDir } from '../store/cluster/data-dir.js';
import { welcome } from './welcome.js';

const defaultPort = 8787;
const maxPort = 65_535;
const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface ServeOptions {
  readonly contracts?: string;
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
    .option('--data <dir>', 'folder for the private database and local keys', readText, defaultDataDir)
    .option('--port <number>', 'port to listen on; 0 takes a free one', readPort, defaultPort)
    .option('--host <address>', 'address to listen on', readText, '127.0.0.1')
    .action(serve);
}

async function serve({ contracts, data: dataDir, host, port }: ServeOptions): Promise<void> {
  const signal = stopSignal();
  const settings = readSettings(process.env);
  const { loadContract } = await import('./contract-folder.js');
  const contract = contracts === undefined ? undefined : await loadContract(contracts);
  const { startService } = await import('../service.js');
  const { createLogger } = await import('../telemetry/logger.js');
  const logger = createLogger(settings.logLevel);

  const service = await startService({ contract, dataDir, host, port, settings, logger, signal }).catch(
    (error: unknown) => {
      // Ctrl-C reaches the programs that the start runs too, so it may fail in any way.
      if (!signal.aborted) throw error;
    },
  );
  if (!service) return;

  process.stdout.write(welcome(service, dataDir, settings.identity));
  if (!signal.aborted) await once(signal, 'abort');
  logger.info('stopping');
  await service.close();
  logger.info('stopped');
}

/** A repeat changes nothing: under npm one Ctrl-C arrives twice, from the terminal and from npm. */
function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of stopSignals) {
    process.on(name, () => {
      controller.abort();
    });
  }
  return controller.signal;
}

function readPort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= maxPort) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 0 to ${String(maxPort)}.`);
}

/** An unset shell variable would otherwise mean every interface, or the current folder. */
function readText(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return text;
}
