import type { Value } from '../values/value.js';

type Evaluator<Context> = (context: Context) => Value | undefined;

/**
 * Keeps a rule from passing for lack of access. To the actor, a record that it may not read is absent. Once a
 * decision has met such a record, each expression is evaluated in two views: the actor's, and the whole
 * one, where `id in records.x` is true of it although its fields stay shut. An allow-list then fails in the
 * first view and a deny-list in the second, however either is spelt.
 */
export class HiddenRecords {
  /** Of the evaluation under way. */
  #view: 'actor' | 'whole' | undefined;
  #metHidden = false;

  /** The key under which to remember a named value, which may differ between the views. */
  inView(name: string): string {
    return this.#view === 'whole' ? `whole ${name}` : name;
  }

  /** Answers `id in records.x` for a record that exists, and that the actor may not read. */
  findsHidden(): boolean {
    this.#metHidden = true;
    return this.#view === 'whole';
  }

  /** For a rule: true only if it is true in both views. What the actor's view refuses tells of nothing hidden. */
  holds<Context>(rule: Evaluator<Context>, context: Context): Value | undefined {
    const seen = this.#within('actor', rule, context);
    return seen === true && this.#metHidden ? this.#within('whole', rule, context) : seen;
  }

  /** For any other value, of which neither is the stricter: it fails unless the views agree. */
  agreed<Context>(evaluate: Evaluator<Context>, context: Context): Value | undefined {
    if (this.#view) return evaluate(context);
    const seen = this.#within('actor', evaluate, context);
    if (seen === undefined || !this.#metHidden) return seen;
    return JSON.stringify(seen) === JSON.stringify(this.#within('whole', evaluate, context))
      ? seen
      : undefined;
  }

  #within<Context>(
    view: 'actor' | 'whole',
    evaluate: Evaluator<Context>,
    context: Context,
  ): Value | undefined {
    this.#view = view;
    const value = evaluate(context);
    this.#view = undefined;
    return value;
  }
}
