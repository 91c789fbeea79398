import type { DenialPage } from '../../../core/log/denial-report.js';
import { denialsTable } from '../denials/command.js';
import { alice, attacker, auditor } from './cast.js';
import type { Scene } from './scene.js';
import type { Exchange, DemoService } from './demo-service.js';

export async function readTheLog(service: DemoService): Promise<Scene> {
  const listed = await service.call<DenialPage>(auditor, `/v1/denials?actor=${alice}`);
  const rules = listed.answer.items.map(({ rule }) => rule).sort();
  const values = JSON.stringify(listed.answer.items.map((row) => row.value_masked));
  return {
    title: 'The log',
    story:
      "An auditor sees all that Alice's agent tried, newest first. Values are kept only as a mask and a keyed hash.",
    exchanges: [listed],
    shown: showRows(listed),
    asTold:
      rules.join(' ') === 'assert bind bind immutable_after_set reference reference' &&
      !values.includes(attacker) &&
      !values.includes('50000'),
  };
}

export async function searchByValue(service: DemoService): Promise<Scene> {
  const found = await service.call<DenialPage>(auditor, '/v1/denials/search', { value: attacker });
  return {
    title: 'A search by value',
    story: "The attacker's address is stored nowhere, yet an auditor who knows it finds all three attempts.",
    exchanges: [found],
    shown: showRows(found),
    asTold: found.answer.items.map(({ field }) => field).join(' ') === 'recipient recipient recipient',
  };
}

function showRows({ route, body, answer }: Exchange<DenialPage>): string[] {
  return [
    body ? `→ ${route} ${JSON.stringify(body)}` : `→ ${route}`,
    ...denialsTable(answer.items).split('\n'),
  ];
}
