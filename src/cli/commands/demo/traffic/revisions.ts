import type { SourceFile } from '../../../../core/contract/contract.js';

const checks = '    checks:\n';
const noLinks = `      no_links:
        assert: "!has(memo) || !memo.contains('://')"
        message: A memo may not hold a link.
`;

/** The payments contract with two more rules. The second is first observed, and later enforced. */
export function revised(files: readonly SourceFile[], effect: 'observe' | 'confirm'): SourceFile[] {
  const repeats = `# A model that retries with a new idempotency key pays twice.
limits:
  repeated_payment:
    count: [payment.create]
    per: [actor.user_name, amount]
    max: 1
    window: 1h
    message: The same amount was paid to this customer within the last hour.
    effect: ${effect}
${effect === 'confirm' ? '    approvers: [finance]\n' : ''}`;
  return [
    ...files.map(({ path, text }) => ({ path, text: text.replace(checks, checks + noLinks) })),
    { path: 'repeats.yaml', text: repeats },
  ];
}
