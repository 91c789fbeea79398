import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
import { agentTools, fenceNotice } from 'countersign/client';

const maxSteps = 12;

/** The whole agent. It holds one token, and no rule of its own. */
export async function runAgent({ model, client, prompt, onStepFinish }) {
  const offered = await agentTools(client, { read: ['quote', 'payment'] });
  const tools = offered.map(({ name, description, inputSchema, execute }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema(inputSchema),
      execute: (input, { abortSignal }) => execute(input, { signal: abortSignal }),
    }),
  ]);
  return generateText({
    model,
    system: `You make payments for one customer. ${fenceNotice}`,
    prompt,
    tools: Object.fromEntries(tools),
    stopWhen: stepCountIs(maxSteps),
    onStepFinish,
  });
}
