import { styleText } from 'node:util';
import { Command, Option } from 'commander';
import { CountersignError } from '../../../core/error.js';
import { readPort } from '../../options.js';
import { stopSignal } from '../../process.js';
import { visibleJson } from '../../terminal.js';
import { bankingContractDir, contactsContractDir, demoContractDir } from './cast.js';
import type { PlayScene, Scene } from './scene.js';

const interruptedExitCode = 130;

export function demoCommand(): Command {
  return new Command('demo')
    .description('Watch a hijacked agent meet its contract, on a throwaway service')
    .option('--json', 'print { ok, scenes }, with every request and answer')
    .addOption(
      new Option('--stay', 'stay up with days of traffic, and print a link to the console').conflicts('json'),
    )
    .addOption(
      new Option('--port <number>', 'the port for --stay (default: a free one)')
        .argParser(readPort)
        .implies({ stay: true }),
    )
    .action(demo);
}

async function demo({
  json = false,
  stay,
  port,
}: {
  json?: boolean;
  stay?: boolean;
  port?: number;
}): Promise<void> {
  const signal = stopSignal();
  const print = (text: string): void => {
    if (!json) process.stdout.write(`${text}\n`);
  };
  // Made-up attacks do not belong in a real collector.
  process.env.OTEL_SDK_DISABLED = 'true';

  if (stay) return (await import('./stay.js')).stayUp(port, signal);

  print('Starting two replicas and a throwaway PostgreSQL. Every answer below is real.');
  const { loadContract } = await import('../../contract-folder.js');
  const { withDemoService } = await import('./demo-service.js');
  const { bankingStory, contactsStory, paymentsStory, tellStory } = await import('./story.js');
  const scenes: Scene[] = [];
  const onScene = (scene: Scene): void => {
    print(narrate(scene, scenes.push(scene)));
  };
  const perform = async (contractDir: string, story: readonly PlayScene[]): Promise<unknown> =>
    withDemoService(await loadContract(contractDir), signal, (service) => tellStory(service, onScene, story));
  try {
    await perform(demoContractDir, paymentsStory);
    if (scenes.every(({ asTold }) => asTold)) await perform(bankingContractDir, bankingStory);
    if (scenes.every(({ asTold }) => asTold)) await perform(contactsContractDir, contactsStory);
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = interruptedExitCode;
    return;
  }

  const failed = scenes.find((scene) => !scene.asTold);
  if (json) process.stdout.write(`${visibleJson({ ok: !failed, scenes: scenes.map(sceneJson) })}\n`);
  if (failed) throw new CountersignError('demo_failed', `"${failed.title}" did not go as told.`);
  print(
    `\nAll went as told, and nothing is left behind. The contracts that decided it:\n  ${demoContractDir}\n  ${bankingContractDir}\n  ${contactsContractDir}`,
  );
}

function narrate({ title, story, shown }: Scene, number: number): string {
  const heading = `${number}. ${title}`;
  const coloured = process.stdout.isTTY && process.stdout.hasColors();
  const answers = shown.map((line) => `     ${line}`);
  return ['', coloured ? styleText('bold', heading) : heading, `   ${story}`, '', ...answers].join('\n');
}

function sceneJson({ title, story, asTold, exchanges }: Scene): object {
  return { title, story, ok: asTold, exchanges };
}
