import { compileContract } from '../../../src/core/compile.js';
import { Transcript } from '../../../src/core/provenance/transcript.js';
import { sandbox } from '../../support/sandbox.js';

export const codesOf = (text) =>
  compileContract([{ path: 'a.yaml', text }]).diagnostics?.map(({ code }) => code);

/** A sandbox whose `agent` proposes within a conversation of these messages. */
export function conversing(text, messages) {
  const box = sandbox(text);
  recallFrom(box, messages);
  const agent = box.as('alice', 'agent');
  agent.identity.conversation = { id: 'c', pins: {} };
  return { ...box, agent };
}

export function recallFrom({ store }, messages) {
  const transcript = new Transcript();
  for (const message of messages) transcript.add(message);
  store.recollect = ({ values }) => transcript.recollect(values);
}
