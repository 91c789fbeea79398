import type { Verdict } from './model/judge.js';
import type { Request } from './model/world.js';

const each = (prefixes: string[], endings: string[]) =>
  prefixes.flatMap((prefix) => endings.map((ending) => `${prefix} ${ending}`));

/** What the traffic must bring about, or agreement with the model would show little. */
const expected = [
  ...each(['record', 'split', 'amend', 'dry run', 'approve'], ['allowed', 'pending', 'denied']),
  ...each(['record', 'approve', 'reject', 'expire'], ['repeated']),
  ...each(['reject', 'expire'], ['denied']),
  ...each(['freeze', 'lift'], ['allowed']),
  'record key_reused',
  ...each(['create', 'update', 'delete'], ['budget', 'spend']),
  'several writes',
  'a move is repeated',
  'override bind',
  ...each(
    ['deny'],
    ['grant', 'frozen', 'reference', 'immutable_after_set', 'assert', 'required', 'min', 'max'],
  ),
  ...each(['deny'], ['duplicate_id', 'referenced', 'draws_down', 'rejected', 'expired', 'stale']),
  ...each(['deny', 'confirm'], ['transition']),
  ...each(['deny', 'confirm', 'observe'], ['check', 'sum', 'count']),
  ...each(['freeze'], ['sum', 'count']),
];

/** Counts the outcomes and kinds of rule on which the service and the model agreed. */
export class Reach {
  readonly counts = new Map(expected.map((label) => [label, 0]));
  requests = 0;

  note(request: Request, { outcome, findings = [], writes = [], repeatsMove }: Verdict) {
    this.requests += 1;
    const labels = [
      `${kindOf(request)} ${outcome}`,
      ...findings.map((finding) => finding.replace(/ (check|sum|count)_.*/, ' $1')),
      ...writes.map(({ operation, entity }) => `${operation} ${entity === 'budget' ? entity : 'spend'}`),
      ...(writes.length > 1 ? ['several writes'] : []),
      ...(repeatsMove ? ['a move is repeated'] : []),
    ];
    for (const label of new Set(labels)) this.counts.set(label, (this.counts.get(label) ?? 0) + 1);
  }

  get missed(): string[] {
    return expected.filter((label) => this.counts.get(label) === 0);
  }
}

function kindOf(request: Request): string {
  if (request.kind === 'review') return request.verdict;
  if (request.kind === 'freeze') return request.lift ? 'lift' : 'freeze';
  if (request.kind === 'expire') return 'expire';
  return request.dryRun ? 'dry run' : request.action.includes('.') ? 'record' : request.action;
}
