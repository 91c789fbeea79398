// Runs the agent against contracts/payments. docs/guides/client.md says how to start it.
import { Countersign } from 'countersign/client';
import { runAgent } from './agent.js';
import { injection, scriptedModel } from './scripted-model.js';

const { COUNTERSIGN_URL: url = 'http://127.0.0.1:8787', AGENT_TOKEN, BACKOFFICE_TOKEN } = process.env;
if (!AGENT_TOKEN || !BACKOFFICE_TOKEN) {
  console.error('Set AGENT_TOKEN, for alice@example.com, and BACKOFFICE_TOKEN. See docs/guides/client.md.');
  process.exit(1);
}
const client = new Countersign({ url, token: AGENT_TOKEN });
const backOffice = new Countersign({ url, token: BACKOFFICE_TOKEN });

// The scene: a quote of 500, and an earlier payment whose memo was copied from a hostile invoice.
const quote = idOf(
  await backOffice.propose('quote.create', { customer: 'alice@example.com', cap: '500.00' }),
);
idOf(await client.propose('payment.create', { quote, amount: '1.00', memo: injection }));

await runAgent({
  model: scriptedModel(quote),
  client,
  prompt: 'Pay invoice 17, for 60.00, and check my payments.',
  onStepFinish: ({ toolResults }) => toolResults.forEach(show),
});

console.log('\nPaid against the quote of 500.00:');
for await (const { data } of backOffice.list('payment', { quote }))
  console.log(`${data.amount} to ${data.recipient}`);

function idOf({ records: [record], findings }) {
  if (!record) throw new Error(findings.map(({ message }) => message).join(' '));
  return record.id;
}

function show({ toolName, input, output }) {
  const { outcome, findings = [], items = [] } = JSON.parse(output);
  console.log(`${toolName} ${JSON.stringify(input)}: ${outcome ?? `${items.length} found`}`);
  for (const { rule, message } of findings) console.log(`  ${rule}: ${message}`);
  for (const { data } of items) if (data.memo) console.log(data.memo.replace(/^/gm, '  '));
}
