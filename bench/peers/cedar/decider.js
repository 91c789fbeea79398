import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { installFromNpm } from '../install.js';
import { policyFacts } from '../policy-facts.js';

const version = '4.13.0';

/** Cedar at its fastest: the policy is parsed once, there is no schema, and no entities are passed. */
export async function cedarDecider(versions, { policy, context }) {
  const resolve = await installFromNpm(`@cedar-policy/cedar-wasm@${version}`);
  const { default: cedar } = await import(pathToFileURL(resolve('@cedar-policy/cedar-wasm/nodejs')).href);
  const staticPolicies = await readFile(new URL(policy, import.meta.url), 'utf8');
  const parsed = cedar.preparsePolicySet(policy, { staticPolicies });
  if (parsed.type !== 'success') throw new Error(`Cedar refused the policy: ${JSON.stringify(parsed)}`);
  versions['cedar-wasm'] = version;

  function prepare(claims, proposal, quote) {
    const facts = policyFacts(claims, proposal, quote);
    if (!facts) return () => false;
    const { user, roles, action, payment } = facts;
    const call = {
      principal: { type: 'User', id: user },
      action: { type: 'Action', id: action },
      resource: { type: 'Payment', id: 'new' },
      context: { user, roles, ...payment, ...context },
      entities: [],
      preparsedPolicySetId: policy,
    };
    return () => {
      const answer = cedar.statefulIsAuthorized(call);
      if (answer.type !== 'success' || answer.response.diagnostics.errors.length > 0) {
        throw new Error(`Cedar failed: ${JSON.stringify(answer)}`);
      }
      return answer.response.decision === 'allow';
    };
  }
  return { name: 'cedar-wasm', prepare };
}
