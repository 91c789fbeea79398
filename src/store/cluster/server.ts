import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  type Stats,
  statfsSync,
  statSync,
} from 'node:fs';
import { chmod, chown, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CountersignError } from '../../core/error.js';
import { type Account, accountFor } from './account.js';
import { findBinaries } from './binaries.js';
import { commandOf, disownIfStale, readLockFile, type LockFile } from './lock-file.js';
import { clusterDirOf, syncFolder } from '../data-dir.js';

const superuser = 'countersign';
const socketPort = 5432;
const logTailLines = 5;

const serverSettings = [
  'listen_addresses=',
  `port=${socketPort}`,
  'unix_socket_permissions=0700',
  'synchronous_commit=on',
  // Several replicas may share it, each with pools of its own.
  'max_connections=200',
  // Errors in statements quote values, so they stay out of the server's log.
  'log_min_messages=log',
  'log_min_error_statement=panic',
  'log_error_verbosity=terse',
  'log_checkpoints=off',
];

/** The PostgreSQL files and processes of one data folder. */
export class Server {
  readonly #clusterDir: string;
  readonly #logPath: string;
  readonly #lockPath: string;
  readonly #account: Account | undefined;

  constructor(
    dataDir: string,
    private readonly throwaway = false,
  ) {
    this.#clusterDir = clusterDirOf(dataDir);
    this.#logPath = `${this.#clusterDir}.log`;
    this.#lockPath = join(this.#clusterDir, 'postmaster.pid');
    this.#account = accountFor(this.#clusterDir);
  }

  get exists(): boolean {
    return existsSync(this.#clusterDir);
  }

  get majorVersion(): number {
    return Number(readFileSync(join(this.#clusterDir, 'PG_VERSION'), 'utf8'));
  }

  /** A socket's path holds about 100 bytes, so it cannot live in the data folder; it is named after it. */
  get socketDir(): string {
    const { dev, ino, uid } = statSync(this.#clusterDir, { bigint: true });
    return `/tmp/countersign-${[uid, dev, ino].join('-')}`;
  }

  get url(): string {
    return `postgres://${superuser}@localhost:${socketPort}/postgres?host=${this.socketDir}&sslmode=disable`;
  }

  /** The cluster appears whole or not at all, and the first of several services to finish wins. */
  async create(): Promise<void> {
    const draft = await mkdtemp(`${this.#clusterDir}.new-`);
    try {
      if (this.#account) await chown(draft, this.#account.uid, this.#account.gid);
      const initdb = this.#spawn(join(findBinaries(this.#account), 'initdb'), draft, [
        ...['--encoding=UTF8', '--locale=C', `--username=${superuser}`],
        ...['--auth-local=trust', '--auth-host=reject', '--data-checksums', '--no-instructions'],
        ...(this.throwaway ? ['--no-sync'] : []),
      ]);
      await once(initdb, 'exit');
      if (initdb.exitCode !== 0) throw this.failure('could not be created');
      await rename(draft, this.#clusterDir);
      await syncFolder(dirname(this.#clusterDir));
    } catch (error) {
      if (!this.exists) throw error;
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }

  /** Undoes what copying a backup into place does to the folder's owner and mode. */
  async claim(): Promise<void> {
    if (this.#account && statSync(this.#clusterDir).uid === 0) {
      spawnSync('chown', ['-Rh', [this.#account.uid, this.#account.gid].join(':'), this.#clusterDir]);
    }
    await chmod(this.#clusterDir, 0o700);
  }

  /** Whoever can enter this folder is the superuser, so one that somebody else made is never used. */
  prepareSocketDir(): void {
    const { socketDir } = this;
    const { uid, gid } = statSync(this.#clusterDir);
    let found: Stats | undefined;
    // A service that is leaving may remove the folder between these two steps.
    while (!found) {
      mkdirSync(socketDir, { recursive: true, mode: 0o700 });
      found = lstatSync(socketDir, { throwIfNoEntry: false });
    }
    const isOurs = found.uid === uid || found.uid === process.getuid?.();
    if (!isOurs || !found.isDirectory() || (found.mode & 0o077) !== 0) {
      throw new CountersignError(
        'cluster_unavailable',
        `${socketDir} is not private to this user. Remove it.`,
      );
    }
    if (found.uid !== uid) lchownSync(socketDir, uid, gid);
  }

  /** The process outlives this one. It exits at once if another server has the folder. */
  launch(): ChildProcess {
    for (const path of [this.#lockPath, `${this.#socketPath}.lock`]) disownIfStale(path, this.#isOurs);
    const postgres = this.#spawn(
      join(findBinaries(this.#account, this.majorVersion), 'postgres'),
      this.#clusterDir,
      [
        ...serverSettings,
        `fsync=${this.throwaway ? 'off' : 'on'}`,
        `unix_socket_directories=${this.socketDir}`,
      ].flatMap((setting) => ['-c', setting]),
    );
    // A launch that fails shows in `exitCode`.
    postgres.on('error', () => undefined).unref();
    return postgres;
  }

  /**
   * Only a new server makes a new socket or postmaster.pid, so one that has lost either is told to stop. Without the
   * latter, PostgreSQL would go on for up to a minute, and then stop as if it had crashed.
   */
  stopIfDamaged(): void {
    const pid = this.#damagedPid();
    // Asked twice, since one server may end and another begin between the readings of two files.
    if (pid && this.#isOurs(commandOf(pid) ?? '') && this.#damagedPid() === pid) process.kill(pid, 'SIGINT');
  }

  /** What postmaster.pid says. After a crash the file is out of date. */
  lockFile(): LockFile | undefined {
    return readLockFile(this.#lockPath);
  }

  failure(what: string): CountersignError {
    const log = existsSync(this.#logPath) ? readFileSync(this.#logPath, 'utf8') : '';
    const tail = log.trimEnd().split('\n').slice(-logTailLines).join('\n');
    return new CountersignError(
      'cluster_unavailable',
      `The private PostgreSQL cluster ${what}. ${this.#logPath} ends:\n${tail}${this.#remedyFor(tail)}`,
    );
  }

  #remedyFor(log: string): string {
    const dataDir = dirname(this.#clusterDir);
    // A full disk also fails the lock file, and may leave no room to log that.
    if (/No space left|quota exceeded/.test(log) || statfsSync(dataDir).bavail === 0)
      return `\nThe disk is full. Make room on that of ${dataDir} and of /tmp, but remove nothing from ${this.#clusterDir}.`;
    return /lock file|still in use/.test(log)
      ? `\nStop any PostgreSQL that runs on ${this.#clusterDir}. If none does, remove ${this.#lockPath} and ${this.socketDir}.`
      : '';
  }

  /** A server makes its socket's lock file after postmaster.pid, and removes it before. Both hold its process id. */
  #damagedPid(): number | undefined {
    const { pid, status } = this.lockFile() ?? {};
    if (!existsSync(this.#socketPath) && status === 'ready') return pid;
    const listening = readLockFile(`${this.#socketPath}.lock`)?.pid;
    return listening === pid ? undefined : listening;
  }

  get #socketPath(): string {
    return join(this.socketDir, `.s.PGSQL.${socketPort}`);
  }

  /** Whether a process with these arguments is the server that `launch` started on this folder. */
  readonly #isOurs = (command: string): boolean =>
    command.split(' ').includes(`unix_socket_directories=${this.socketDir}`);

  #spawn(program: string, folder: string, args: string[]): ChildProcess {
    const log = openSync(this.#logPath, 'a', 0o600);
    const handle = openSync(folder, 'r');
    // Through an inherited handle, the account reaches its folder with no right to the folders above it.
    const path = this.#account && process.platform === 'linux' ? '/proc/self/fd/3' : folder;
    try {
      return spawn(program, ['-D', path, ...args], {
        ...this.#account,
        cwd: '/',
        // Neither secrets nor PG* settings are passed on.
        env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' },
        // Ctrl-C must reach the service alone, which stops the cluster after its last commit.
        detached: true,
        stdio: ['ignore', log, log, handle],
      });
    } finally {
      closeSync(log);
      closeSync(handle);
    }
  }
}
