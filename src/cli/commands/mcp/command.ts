import { Command, Option } from 'commander';
import { dataOption, serviceUrl, urlOption } from '../../options.js';
import { addClaim, addRoles } from '../token.js';
import type { TokenOptions } from './token-source.js';

export function mcpCommand(): Command {
  return new Command('mcp')
    .description("Bridge a desktop MCP client's stdio to a running service")
    .addOption(urlOption())
    .addOption(
      new Option('--token-file <file>', 'a file that holds the token; read again for each request').conflicts(
        ['sub', 'role', 'agent', 'claim', 'tenant'],
      ),
    )
    .option('--sub <user>', 'sign and renew a local token for this user')
    .option(
      '--role <role>',
      "the local token's agent role; repeat it, or separate several by commas",
      addRoles,
    )
    .option('--agent <name>', "the local token's agent")
    .option('--tenant <name>', 'the tenant of the local token')
    .option('--claim <name=value>', 'a further claim of the local token; repeatable', addClaim)
    .addOption(dataOption())
    .addHelpText(
      'after',
      '\nWith neither --token-file nor --sub, the token is taken from COUNTERSIGN_TOKEN.\n\nExample:\n  countersign mcp --sub alice --role agent',
    )
    .action(bridge);
}

async function bridge(options: TokenOptions & { readonly url: string }): Promise<void> {
  const { Bridge } = await import('./bridge.js');
  const { tokenSource } = await import('./token-source.js');
  const url = endpointOf(options.url);
  const token = tokenSource(url, options, process.env);
  // A client shows a server that fails to start more plainly than one whose requests fail.
  await token();
  await new Bridge({
    url,
    token,
    send: (line) => process.stdout.write(`${line}\n`),
    warn: (line) => process.stderr.write(`${line}\n`),
  }).run(process.stdin);
}

/** The service's address, with or without `/mcp`. */
function endpointOf(text: string): URL {
  const url = serviceUrl(text);
  return new URL(url.origin + url.pathname.replace(/(\/mcp)?\/?$/, '/mcp'));
}
