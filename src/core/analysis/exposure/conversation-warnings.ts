import { isOriginCall } from '../../expression/builtins/origin.js';
import { canonicalText } from '../../expression/canonical.js';
import type { Node } from '../../expression/node.js';
import type { Value } from '../../values/value.js';
import { nodesIn } from '../../expression/walk.js';
import { enforces } from '../reach/gates.js';
import { quoted } from '../../contract/wording.js';
import { stepsOf } from '../reach/conditions.js';
import { implies } from './implies.js';
import { supposing } from '../reach/supposing.js';
import type { Warning } from './exposure-report.js';
import type { WritePath } from '../reach/write-path.js';

/** An agent can make any origin `unknown` and any conversation tainted, so neither may gain it anything. */
export function* conversationWarnings(path: WritePath): Generator<Warning> {
  for (const [title, rule] of rulesOf(path)) {
    const gains = (part: Node, reachable: Value, other: Value): boolean => {
      const text = canonicalText(part);
      const given = (value: Value): Node =>
        supposing(rule, (each) =>
          each.kind === part.kind && canonicalText(each) === text ? value : undefined,
        );
      return !implies(given(reachable), given(other));
    };
    const parts = nodesIn(rule);
    if (
      parts.some(
        (part) =>
          isOriginCall(part) && (gains(part, 'unknown', 'untrusted') || gains(part, 'unknown', 'user')),
      )
    ) {
      const message = `${title} may trust a value whose origin is \`unknown\`, as is any that the agent makes up. Ask for \`== 'user'\`.`;
      yield { code: 'trusts_unknown', message };
    }
    if (
      parts.some(
        (node) => stepsOf({ node })?.join('.') === 'conversation.tainted' && gains(node, true, false),
      )
    ) {
      const message = `${title} may allow more in a tainted conversation, or with none, than in a clean one.`;
      yield { code: 'looser_when_tainted', message };
    }
  }
}

function* rulesOf({ entity, operation }: WritePath): Generator<[title: string, rule: Node]> {
  for (const check of entity.checks) {
    if (enforces(check) && check.on.includes(operation))
      yield [`The check ${quoted(check.name)}`, check.assert.node];
  }
  for (const { name, assert, transitions } of operation === 'delete' ? [] : entity.fields.values()) {
    if (assert) yield [`The assert of ${quoted(name)}`, assert.node];
    for (const { when } of transitions?.moves ?? []) if (when) yield [`A move of ${quoted(name)}`, when.node];
  }
}
