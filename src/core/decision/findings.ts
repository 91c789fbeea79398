import type { Entity } from '../contract/contract.js';
import type { Finding, FindingWithValue, Stage } from './decision.js';

export type Denial = Omit<FindingWithValue, 'stage' | 'effect'>;

export function denial(
  stage: Stage,
  { rule, field, message, value, maskWhole, owner, particulars }: Denial,
): FindingWithValue {
  return { stage, rule, field, effect: 'deny', message, value, maskWhole, owner, particulars };
}

export function isDenial({ effect }: Finding): boolean {
  return effect === 'deny' || effect === 'freeze';
}

/** A stage's denials and observations; the values that bindings dropped; or the rules that ask for approval. */
type Heading = Stage | 'override' | 'confirm';

const none: readonly FindingWithValue[] = [];

function emptyLists(): Record<Heading, FindingWithValue[]> {
  return {
    authz: [],
    param_binding: [],
    shape: [],
    check: [],
    limit: [],
    approval: [],
    override: [],
    confirm: [],
  };
}

/** What rules have found, kept apart by stage. Nothing is ever taken out. */
export class Findings {
  /** Most proposals have no finding, and then there are no lists. */
  #lists: Record<Heading, FindingWithValue[]> | undefined;
  #deniesBeforeLimit = false;
  /** While an effect loops: the name of the item that it has come to. */
  nameItem: (() => string | undefined) | undefined;

  /** Given a `subject`, they are about one record or action input. `preface` says which, for an effect's. */
  constructor(
    private readonly subject?: Entity,
    private readonly preface = '',
  ) {}

  /** A stage before `limit` denies, so there is no point in working out more of the action. */
  get deniesBeforeLimit(): boolean {
    return this.#deniesBeforeLimit;
  }

  of(heading: Heading): readonly FindingWithValue[] {
    return this.#lists?.[heading] ?? none;
  }

  deny(stage: Stage, finding: Denial): void {
    this.add(denial(stage, finding));
  }

  add(found: FindingWithValue): void {
    const item = this.nameItem?.();
    const finding = item ? { ...found, particulars: { ...found.particulars, item } } : found;
    const { stage, effect } = finding;
    const heading = effect === 'override' || effect === 'confirm' ? effect : stage;
    this.#lists ??= emptyLists();
    this.#lists[heading].push(this.subject ? this.#attributed(finding, this.subject) : finding);
    this.#deniesBeforeLimit ||= isDenial(finding) && stage !== 'limit';
  }

  /** Takes over the findings of one record, which must get no more. */
  addAll(other: Findings): void {
    if (!other.#lists) return;
    if (this.#lists ?? this.nameItem)
      for (const finding of Object.values(other.#lists).flat()) this.add(finding);
    else this.#lists = other.#lists;
    this.#deniesBeforeLimit ||= other.#deniesBeforeLimit;
  }

  /** Drops a value that may be sensitive. A misspelt field may hold a secret too. */
  #attributed(finding: FindingWithValue, { name, fields }: Entity): FindingWithValue {
    const { stage, rule, field, effect, maskWhole, particulars } = finding;
    const isSecret =
      field === null ? [...fields.values()].some(({ sensitive }) => sensitive) : fields.get(field)?.sensitive;
    // A check's message is the contract's own, and is left as it was written.
    const message = stage === 'check' ? finding.message : this.preface + finding.message;
    return {
      stage,
      rule,
      field,
      effect,
      message,
      value: isSecret ? undefined : finding.value,
      maskWhole,
      owner: name,
      particulars,
    };
  }
}
