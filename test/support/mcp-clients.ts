import { fileURLToPath } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioTransport1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpTransport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { ReplyBody } from './service.js';

export const mainScript = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface ToolResult {
  isError?: boolean;
  content: { type: string; text: string }[];
  structuredContent: ReplyBody;
}

export interface ListedTool {
  name: string;
  inputSchema: { properties?: Record<string, unknown>; required?: string[] };
  annotations?: object;
}

export type ClientLine = '2.x on 2026-07-28' | '2.x on 2025' | '1.x';

/** One of the official clients. Each checks results against the output schemas that it has listed. */
export async function connectMcp(line: ClientLine, via: 'http' | 'stdio', url: string, token: string) {
  const info = { name: 'test', version: '1' };
  const http = [
    new URL('/mcp', url),
    { requestInit: { headers: { authorization: `Bearer ${token}` } } },
  ] as const;
  const stdio = {
    command: process.execPath,
    args: [mainScript, 'mcp', '--url', url],
    env: { COUNTERSIGN_TOKEN: token },
  };
  let client: Client | Client1;
  if (line === '1.x') {
    client = new Client1(info);
    await client.connect(via === 'http' ? new HttpTransport1(...http) : new StdioTransport1(stdio));
  } else {
    client = new Client(info, {
      versionNegotiation: { mode: line === '2.x on 2025' ? 'legacy' : { pin: '2026-07-28' } },
    });
    await client.connect(
      via === 'http' ? new StreamableHTTPClientTransport(...http) : new StdioClientTransport(stdio),
    );
  }
  return {
    tools: (await client.listTools()).tools as ListedTool[],
    call: async (name: string, args: Record<string, unknown> = {}, _meta?: Record<string, string>) =>
      (await client.callTool({ name, arguments: args, _meta })) as unknown as ToolResult,
    close: () => client.close(),
  };
}
