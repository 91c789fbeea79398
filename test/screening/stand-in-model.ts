import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
  delayMs?: number;
}

export const usage = { prompt_tokens: 7, completion_tokens: 5, total_tokens: 12 };

/** Each choice is its text, or its message's fields. */
export function completion(...choices: (string | object)[]) {
  return {
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 1,
    model: 'stand-in',
    usage,
    choices: choices.map((said, index) => ({
      index,
      message: { role: 'assistant', content: null, ...(typeof said === 'string' ? { content: said } : said) },
      finish_reason: typeof said === 'object' && 'tool_calls' in said ? 'tool_calls' : 'stop',
    })),
  };
}

/** A chat server on the loopback address. It gives the queued answers in turn, and then "Done." */
export async function startStandInModel() {
  const answers: Answer[] = [];
  const requests: { url?: string; headers: IncomingHttpHeaders; body: string; cancelled: boolean }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((received) => {
      const seen = { url: request.url, headers: request.headers, body: received, cancelled: false };
      requests.push(seen);
      const { status = 200, headers, body, delayMs } = answers.shift() ?? { body: completion('Done.') };
      const timer = setTimeout(() => {
        response.writeHead(status, { 'content-type': 'application/json', ...headers });
        response.end(typeof body === 'string' ? body : JSON.stringify(body));
      }, delayMs);
      response.once('close', () => {
        clearTimeout(timer);
        seen.cancelled = !response.writableEnded;
      });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    answers,
    requests,
    willSay: (...choices: (string | object)[]) => answers.push({ body: completion(...choices) }),
    close: async () => {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
