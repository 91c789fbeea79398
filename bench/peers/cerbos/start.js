import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { answersOk, freePort, startProcess } from '../../server-process.js';
import { goRuntimeEnv } from '../go-runtime.js';
import { installFromNpm } from '../install.js';

const version = '0.51.0';
/** The newest that runs on Node 20. */
const clientVersion = '0.27.0';

export async function startCerbos(rig) {
  const { folder, options, versions } = rig;
  // The package `cerbos` only wraps this one, in a process that would not pass a signal on.
  const binary = `@cerbos/cerbos-${process.platform}-${process.arch}`;
  const resolve = await installFromNpm(`${binary}@${version}`, `@cerbos/grpc@${clientVersion}`);
  const address =
    options.peerTransport === 'unix'
      ? `unix:${join(folder, 'cerbos.sock')}`
      : `127.0.0.1:${await freePort()}`;
  const healthPort = await freePort();
  const configFile = join(folder, 'cerbos.yaml');
  const config = {
    server: {
      grpcListenAddr: address,
      httpListenAddr: `127.0.0.1:${healthPort}`,
      metricsEnabled: false,
      apiExplorerEnabled: false,
    },
    storage: {
      driver: 'disk',
      disk: { directory: join(import.meta.dirname, 'policies'), watchForChanges: false },
    },
    schema: { enforcement: 'none' },
    audit: { enabled: false },
    telemetry: { disabled: true },
  };
  await writeFile(configFile, stringify(config));
  const { pid } = await startProcess({
    ...rig.processNamed('cerbos-server'),
    command: resolve(binary),
    args: ['server', `--config=${configFile}`, '--log-level=error'],
    env: { ...goRuntimeEnv, HOME: folder, CERBOS_NO_TELEMETRY: '1' },
    isReady: () => answersOk(healthPort, '/_cerbos/health'),
  });
  versions.Cerbos = version;
  return { pid, env: { PEER: 'cerbos', PEER_ADDRESS: address, PEER_CLIENT: resolve('@cerbos/grpc') } };
}
