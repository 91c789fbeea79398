import { join } from 'node:path';
import { answersOk, freePort, startProcess } from '../../server-process.js';
import { goRuntimeEnv } from '../go-runtime.js';
import { installFromCondaForge, runProgram, Unavailable } from '../install.js';

const version = '1.17.0';

/** The pinned build, or failing that whichever is on PATH. */
async function findOpa() {
  try {
    return join(await installFromCondaForge(`opa=${version}`), 'opa');
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    await runProgram('opa', ['version']).catch(() => {
      throw new Unavailable(`${error.message}. There is no opa on PATH either.`);
    });
    return 'opa';
  }
}

export async function startOpa(rig) {
  const { folder, options, versions } = rig;
  const command = await findOpa();
  const bundle = join(folder, 'opa-bundle.tar.gz');
  const build = ['build', '--optimize=1', '--entrypoint=payment/allow', `--output=${bundle}`, 'payment.rego'];
  await runProgram(command, build, { cwd: import.meta.dirname });
  const address =
    options.peerTransport === 'unix' ? `unix://${join(folder, 'opa.sock')}` : `127.0.0.1:${await freePort()}`;
  const healthPort = await freePort();
  const { pid } = await startProcess({
    ...rig.processNamed('opa-server'),
    command,
    // Decision logs are off unless configured.
    args: [
      'run',
      '--server',
      `--addr=${address}`,
      `--diagnostic-addr=127.0.0.1:${healthPort}`,
      '--log-level=error',
      '--skip-version-check',
      '--optimize-store-for-read-speed',
      '--bundle',
      bundle,
    ],
    env: { ...goRuntimeEnv, HOME: folder, PATH: process.env.PATH },
    isReady: () => answersOk(healthPort, '/health'),
  });
  versions.OPA = /^Version: (.*)/.exec((await runProgram(command, ['version'])).stdout)[1];
  return { pid, env: { PEER: 'opa', PEER_ADDRESS: address } };
}
