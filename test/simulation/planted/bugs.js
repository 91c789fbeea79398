/** Each replaces one piece of text in a file of `src/` as that file is loaded. Nothing on disk changes. */
export const bugs = [
  {
    name: 'a batch does not see its own records',
    file: 'decision/state.ts',
    text: "this.set('records', recordKey(write.entity, write.id), write.operation === 'delete' ? null : write);",
    becomes: '',
  },
  {
    name: 'a batch does not see its own totals',
    file: 'decision/state.ts',
    text: 'this.merge(updates);',
    becomes: "for (const table of ['meters', 'freezes', 'held', 'inboxes']) this.merge(updates, table);",
  },
  {
    name: 'a delete misses the references made in its batch',
    file: 'decision/checks.ts',
    text: '...draft.state.uncommitted,',
    becomes: "...draft.state.uncommitted.filter(({ operation }) => operation !== 'create'),",
  },
  {
    name: 'an effect repeats a move unguarded',
    file: 'decision/transitions.ts',
    text: ' && !isSetByEffect(candidate, proposal, field.name)',
    becomes: '',
  },
  { name: 'the lock is not taken', file: 'store/log-transaction.ts', text: ' FOR UPDATE', becomes: '' },
  {
    name: 'carried state is trusted after another writer',
    file: 'store/carried-state.ts',
    text: 'head === this.#head',
    becomes: 'this.#head !== undefined',
  },
  {
    name: 'a carried reading is kept a millisecond too long',
    file: 'store/carried-state.ts',
    text: 'this.#nowMs >= (this.#pastMeterEndsMs',
    becomes: 'this.#nowMs > (this.#pastMeterEndsMs',
  },
  {
    name: 'a window includes its edge',
    file: 'store/load.ts',
    text: 'SELECT now - span',
    becomes: "SELECT now - span - interval '1 ms'",
  },
  {
    name: 'a decrease frees budget',
    file: 'decision/totals.ts',
    text: 'const increase = increaseOf(write, field);',
    becomes:
      'const increase = subtractNumbers(numberAt(write.data, field), numberAt(write.before ?? {}, field));',
  },
  {
    name: 'a total may pass its anchor by a cent',
    file: 'decision/totals.ts',
    text: "drawn === '0' || compareNumbers(drawn,",
    becomes: "drawn === '0' || compareNumbers(addNumbers(drawn, '-0.01'),",
  },
  {
    name: 'a limit cannot be reached exactly',
    file: 'decision/limits.ts',
    text: 'window.limit.max) > 0',
    becomes: 'window.limit.max) >= 0',
  },
  {
    name: 'an idempotency key is ignored within a batch',
    file: 'store/batch.ts',
    text: 'this.#answered.set(key, answered);',
    becomes: '',
  },
  {
    name: 'a dry run spends',
    file: 'decision/state.ts',
    text: 'if (dryRun) return;',
    becomes: "if (dryRun) return void this.merge(updates, 'meters');",
  },
  {
    name: 'an approved proposal stays open',
    file: 'decision/review.ts',
    text: "decision.updates.set('held', id, null);",
    becomes: '',
  },
  {
    name: 'an approval never goes stale',
    file: 'decision/outcome.ts',
    text: 'return textOf(shown) === textOf(present);',
    becomes: 'return true;',
  },
  {
    name: 'a writer misses a contract that another published',
    file: 'store/contract-store.ts',
    text: 'this.#latest?.id === id && this.#latestActivation === activation ? this.#latest : undefined',
    becomes: 'this.#latest',
  },
];
