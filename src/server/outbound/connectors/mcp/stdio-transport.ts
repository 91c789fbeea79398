import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { stringifyJson } from '../../../../core/values/stringify.js';
import type { Program } from '../../../platform/settings/connector-settings.js';
import { readJson } from '../classify.js';
import { maxAnswerBytes } from '../exchange.js';
import { ExactTransport, idOf, type Reply, type TrackedRequest } from './exact-transport.js';

/** For each of: the end of its input, SIGTERM, and its last output after it has exited. */
const graceMs = 1000;
const keptErrorBytes = 4096;
/** Of a line that cannot be read whole, this much at each end is searched for the request's id. */
const edgeBytes = 128;
const idAtStart = /^\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?:result|error|jsonrpc)"/;
const idAtEnd = /[^\\]"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;

/** An MCP server as a child process, in a process group of its own so that what it starts ends with it. */
export class StdioTransport extends ExactTransport {
  /** How it ended: an exit code, a signal, or why it could not be started. */
  ended = Promise.resolve('not started');
  #ending: string | undefined;
  #child: ChildProcessWithoutNullStreams | undefined;
  #errorOutput = Buffer.alloc(0);
  #line: Buffer[] = [];
  #lineBytes = 0;
  readonly #waiting = new Map<string, (reply: Reply) => void>();

  constructor(private readonly program: Program) {
    super();
  }

  /** The last whole lines that it wrote to its standard error. They may hold anything that it was given. */
  get errorOutput(): string {
    const text = this.#errorOutput.toString();
    return (this.#errorOutput.length < keptErrorBytes ? text : text.replace(/^.*/, '')).trim();
  }

  start(): Promise<void> {
    const {
      command: [file, ...args],
      env,
    } = this.program;
    const child = (this.#child = spawn(file, args, { env, detached: true }));
    const kill = (): void => {
      this.#signal('SIGKILL');
    };
    process.once('exit', kill);
    child.stdout.on('data', (chunk: Buffer) => {
      this.#read(chunk);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      this.#errorOutput = Buffer.concat([this.#errorOutput, chunk]).subarray(-keptErrorBytes);
    });
    // A failed write is reported to its own callback.
    child.stdin.on('error', () => undefined);
    child.on('error', (error: NodeJS.ErrnoException) => (this.#ending ??= error.code ?? 'unknown'));
    child.on('exit', (code, signal) => {
      kill();
      this.#ending ??= signal ?? `exit code ${String(code)}`;
      // A process that has left the group may hold these open.
      setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], graceMs).unref();
    });
    this.ended = new Promise((resolve) => {
      child.on('close', () => {
        process.off('exit', kill);
        for (const settle of this.#waiting.values()) settle({ kind: 'uncertain', cause: 'connection_lost' });
        this.onclose?.();
        resolve(this.#ending ?? 'unknown');
      });
    });
    return Promise.resolve();
  }

  async close(): Promise<void> {
    this.#child?.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await Promise.race([this.ended, sleep(graceMs, undefined, { ref: false })]);
      this.#signal(signal);
    }
    await this.ended;
  }

  protected notify(message: JSONRPCMessage): Promise<undefined> {
    // A server that asks much and reads nothing must not fill our memory with answers.
    const input = this.#child?.stdin;
    if (input?.writable && input.writableLength < maxAnswerBytes) input.write(`${stringifyJson(message)}\n`);
    return Promise.resolve(undefined);
  }

  protected request(
    message: JSONRPCMessage & { id: string | number },
    tracked?: TrackedRequest,
  ): Promise<Reply> {
    const input = this.#child?.stdin;
    if (!input?.writable || this.#ending) return Promise.resolve({ kind: 'not_sent', cause: 'process' });
    const id = String(message.id);
    return new Promise((resolve) => {
      const settle = (reply: Reply): void => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(reply);
      };
      const timer =
        tracked &&
        setTimeout(settle, tracked.deadlineMs - performance.now(), { kind: 'uncertain', cause: 'timeout' });
      this.#waiting.set(id, settle);
      // Several queued lines fail together, though the first of them may have been read.
      const isAlone = input.writableLength === 0 && input.writableCorked === 0;
      input.write(`${stringifyJson(message)}\n`, (error) => {
        if (isAlone && (error as NodeJS.ErrnoException | null)?.code === 'EPIPE')
          settle({ kind: 'not_sent', cause: 'process' });
      });
      if (input.writableCorked > 0) return;
      // The other calls of the same commit follow in one write, which wakes the server once.
      input.cork();
      process.nextTick(() => {
        input.uncork();
      });
    });
  }

  #signal(signal: NodeJS.Signals): void {
    // After the exit, the number may become another group's.
    if (this.#child?.pid === undefined || this.#ending) return;
    try {
      process.kill(-this.#child.pid, signal);
    } catch {
      // Nothing of the group is left.
    }
  }

  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf('\n', start);
      const piece = chunk.subarray(start, end < 0 ? undefined : end);
      this.#line.push(piece);
      this.#lineBytes += piece.length;
      if (this.#lineBytes > maxAnswerBytes) this.#line = [edgesOf(Buffer.concat(this.#line))];
      if (end < 0) return;
      this.#take(Buffer.concat(this.#line), this.#lineBytes > maxAnswerBytes);
      [this.#line, this.#lineBytes, start] = [[], 0, end + 1];
    }
  }

  /** Lines that are no message are passed over: many servers print a banner. */
  #take(line: Buffer, isCut: boolean): void {
    const json = isCut ? undefined : readJson(line);
    const message = this.receive(json);
    if (message) this.#waiting.get(idOf(message) ?? '')?.({ kind: 'replied', message });
    if (json !== undefined) return;
    const edges = edgesOf(line).toString();
    const [, id = ''] = idAtStart.exec(edges) ?? (edges.startsWith('{') ? idAtEnd.exec(edges) : null) ?? [];
    this.#waiting.get(id)?.({ kind: 'uncertain', cause: isCut ? 'too_large' : 'unreadable' });
  }
}

function edgesOf(line: Buffer): Buffer {
  return line.length > 2 * edgeBytes
    ? Buffer.concat([line.subarray(0, edgeBytes), line.subarray(-edgeBytes)])
    : line;
}
