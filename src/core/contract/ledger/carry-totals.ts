import { placeOf, requestOf } from '../connector.js';
import type { ConnectorOperation, Contract, Draw } from '../contract.js';
import { quoted } from '../wording.js';
import { fieldsFedBy } from './sources.js';
import type { AnchorEntry, CountedSpan, Ledger } from './ledger.js';
import type { Loss } from './restart.js';

/** An entity's field that draws on an anchor, and whose records may hold amounts that the total lacks. */
export interface Backlog {
  readonly draw: Draw;
  readonly accounts: readonly string[];
  /** The log position after which its writes were not counted. `null` if they never were. */
  readonly since: number | null;
  /** Writes that were counted all the same, as the inputs of actions. */
  readonly except: readonly CountedSpan[];
}

/** An anchor of the next contract. */
interface Heir extends Pick<AnchorEntry, 'owner' | 'field' | 'fact' | 'drawers'> {
  readonly draws: readonly Draw[];
  readonly namesake: AnchorEntry | undefined;
  /** The earlier anchors whose totals it has. */
  readonly succeeds: AnchorEntry[];
}

export function drawsOf({ entities, actions }: Contract): Draw[] {
  const inputs = [...actions.values()].flatMap((action) => (action.kind === 'named' ? action.input : []));
  return [...entities.values(), ...inputs].flatMap(({ draws }) => draws);
}

export function anchorName({ anchorEntity, anchorField }: Draw): string {
  return `${anchorEntity}.${anchorField}`;
}

/** Gives each anchor of the next contract the totals of the earlier anchors that it continues. */
export class TotalCarry {
  readonly #earlier: readonly AnchorEntry[];
  readonly #heirs: readonly Heir[];
  readonly #heirsByNamesake: ReadonlyMap<AnchorEntry | undefined, Heir>;
  readonly #succeeded = new Set<AnchorEntry>();

  constructor(
    ledger: Ledger,
    private readonly next: Contract,
    private readonly position: number,
  ) {
    this.#earlier = ledger.anchors;
    const draws = drawsOf(next);
    this.#heirs = [...new Map(draws.map((draw) => [anchorName(draw), draw]))].map(([name, draw]) => {
      const sharing = draws.filter((each) => anchorName(each) === name);
      const operation = draw.fact && next.operations.get(draw.anchorEntity);
      return {
        owner: draw.anchorEntity,
        field: draw.anchorField,
        fact: operation ? factOf(operation, draw.anchorField) : null,
        draws: sharing,
        drawers: sharing.map(({ entity, field }) => `${entity}.${field}`),
        namesake: this.#earlier.find((old) => nameOf(old) === name),
        succeeds: [],
      };
    });
    this.#heirsByNamesake = new Map(this.#heirs.map((heir) => [heir.namesake, heir]));
  }

  carry(): Pick<Ledger, 'anchors'> & { losses: Loss[]; backlogs: Backlog[] } {
    // An anchor on which nothing new draws can only take over from one that goes just now.
    const leaving = this.#earlier.filter((old) => this.#isLeaving(old));
    const pairs = this.#heirs.flatMap((heir) => {
      const olds =
        heir.namesake && gainedDrawers(heir).length === 0 ? [heir.namesake, ...leaving] : this.#earlier;
      return olds.map((old) => ({ heir, old }));
    });
    for (const { heir, old } of pairs)
      if (this.#continues(heir, old) && hasSameIds(heir, old)) this.#succeed(heir, old);
    for (const { heir, old } of pairs) if (this.#isRenamed(heir, old)) this.#succeed(heir, old);
    const stranded = pairs.flatMap(({ heir, old }) => {
      const reason = this.#reasonStranded(heir, old);
      return reason === undefined ? [] : [{ old, name: nameOf(heir), reason }];
    });

    const former = this.#earlier
      .filter((old) => !this.#heirOf(old))
      .map((old): AnchorEntry => ({
        ...old,
        standing: this.#isOrphan(old) && !stranded.some((each) => each.old === old) ? 'removed' : 'settled',
        drawers: [],
        former_drawers: unique([...old.former_drawers, ...old.drawers]),
        counted: this.#ended(old.counted),
      }));
    return {
      anchors: [...this.#heirs.map((heir) => this.#entryOf(heir)), ...former],
      losses: stranded.map(({ old, name, reason }) => ({ name, reason, accounts: old.accounts })),
      backlogs: this.#heirs.flatMap((heir) => this.#backlogsOf(heir)),
    };
  }

  /** It has the same name, is the same figure of the same request, or has taken over something that drew. */
  #continues(heir: Heir, old: AnchorEntry): boolean {
    if (old === heir.namesake) return true;
    const gained = gainedDrawers(heir);
    const isSameFigure = heir.fact?.request === old.fact?.request && heir.fact?.figure === old.fact?.figure;
    if (heir.fact && isSameFigure && (gained.length > 0 || this.#isLeaving(old))) return true;
    const staying = this.#heirOf(old)?.drawers ?? [];
    const left = [...old.drawers, ...old.former_drawers].filter((drawer) => !staying.includes(drawer));
    return left.some((drawer) => gained.map(subjectOf).includes(subjectOf(drawer)));
  }

  /** A field that was drawn on is gone, and its entity has just one new anchor. */
  #isRenamed(heir: Heir, old: AnchorEntry): boolean {
    if (heir.owner !== old.owner || !this.#isOrphan(old) || !this.#isGone(old)) return false;
    const [only, other] = this.#heirs.filter(({ owner, namesake }) => owner === old.owner && !namesake);
    return heir === only && !other && hasSameIds(heir, old);
  }

  #succeed(heir: Heir, old: AnchorEntry): void {
    heir.succeeds.push(old);
    this.#succeeded.add(old);
  }

  /** Why this anchor seems to continue an earlier one, and yet cannot have its total. */
  #reasonStranded(heir: Heir, old: AnchorEntry): string | undefined {
    if (heir.succeeds.includes(old) || old.standing === 'settled') return undefined;
    const accounts = heir.succeeds.flatMap((each) => each.accounts);
    if (old.accounts.every((account) => accounts.includes(account))) return undefined;
    const name = quoted(nameOf(old));
    if (this.#continues(heir, old))
      return `What was drawn on ${name} is kept under other ids, so it cannot be carried over.`;
    const mayReplace =
      heir.namesake?.standing !== 'active' ||
      (this.#isLeaving(old) && (gainedDrawers(heir).length > 0 || wasAddedBeside(heir.namesake, old)));
    return mayReplace && this.#isOrphan(old) && (heir.owner === old.owner || this.#isGone(old))
      ? `It may take the place of ${name}, but nothing that drew on that draws on this. Keep the name of what draws to keep the total.`
      : undefined;
  }

  #heirOf(old: AnchorEntry): Heir | undefined {
    return this.#heirsByNamesake.get(old);
  }

  #isLeaving(old: AnchorEntry): boolean {
    return old.standing === 'active' && !this.#heirOf(old);
  }

  #isOrphan(old: AnchorEntry): boolean {
    return old.standing !== 'settled' && !this.#heirOf(old) && !this.#succeeded.has(old);
  }

  #isGone({ owner, field }: AnchorEntry): boolean {
    return !(this.next.entities.get(owner) ?? this.next.operations.get(owner)?.output)?.fields.has(field);
  }

  #entryOf(heir: Heir): AnchorEntry {
    const { owner, field, fact, drawers, namesake } = heir;
    const ever = [...(namesake?.former_drawers ?? []), ...(namesake?.drawers ?? [])];
    return {
      owner,
      field,
      fact,
      standing: 'active',
      drawers,
      former_drawers: unique(ever).filter((drawer) => !drawers.includes(drawer)),
      accounts: this.#accountsOf(heir),
      counted: this.#countedBy(heir),
    };
  }

  /** An account that two anchors read takes no more draws, or one anchor's would count against the other. */
  #accountsOf(heir: Heir): string[] {
    const inheritedBy = ({ succeeds }: Heir): string[] => succeeds.flatMap(({ accounts }) => accounts);
    const shared = this.#heirs.filter((other) => other !== heir).flatMap(inheritedBy);
    const inherited = inheritedBy(heir);
    const taken = new Set(this.#earlier.flatMap(({ accounts }) => accounts));
    let fresh = nameOf(heir);
    for (let serial = 2; taken.has(fresh); serial++) fresh = `${nameOf(heir)}#${serial}`;
    return unique([inherited.find((account) => !shared.includes(account)) ?? fresh, ...inherited]);
  }

  #countedBy({ draws, succeeds }: Heir): CountedSpan[] {
    let spans = this.#ended(succeeds.flatMap(({ counted }) => counted));
    const current = draws.flatMap(({ entity, field }): Omit<CountedSpan, 'from' | 'until'>[] => {
      const action = this.next.actions.get(entity);
      if (action?.kind !== 'named') return [{ entity, field, action: null }];
      return fieldsFedBy(action, field).map((fed) => ({ ...fed, action: entity }));
    });
    for (const { entity, field, action } of current) {
      // An entity's backlog is added to the total, so its one span covers the whole log.
      const joined = spans.filter(
        (span) =>
          span.entity === entity &&
          span.field === field &&
          span.action === action &&
          (action === null || (span.until ?? this.position) === this.position),
      );
      const from = action === null ? 0 : Math.min(this.position, ...joined.map((span) => span.from));
      spans = [
        ...spans.filter((span) => !joined.includes(span)),
        { entity, field, action, from, until: null },
      ];
    }
    return [...new Map(spans.map((span) => [spanText(span), span])).values()];
  }

  #backlogsOf(heir: Heir): Backlog[] {
    const spans = this.#ended(heir.succeeds.flatMap(({ counted }) => counted));
    const accounts = this.#accountsOf(heir);
    return heir.draws
      .filter(({ byAction }) => !byAction)
      .map((draw) => {
        const onEntity = spans.filter(({ entity }) => entity === draw.entity);
        const direct = onEntity.filter(({ action }) => action === null);
        const own = direct.filter(({ field }) => field === draw.field);
        // A field that starts to draw in place of another of its entity holds the same amounts.
        const replaced = direct.filter(({ entity, field }) => !heir.drawers.includes(`${entity}.${field}`));
        const ends = (own.length > 0 ? own : replaced).map(({ until }) => until ?? this.position);
        const except = onEntity.filter(({ action, field }) => action !== null && field === draw.field);
        return { draw, accounts, since: ends.length > 0 ? Math.max(...ends) : null, except };
      });
  }

  #ended(spans: readonly CountedSpan[]): CountedSpan[] {
    return spans.map((span) => ({ ...span, until: span.until ?? this.position }));
  }
}

function factOf(operation: ConnectorOperation, field: string): AnchorEntry['fact'] {
  return { request: requestOf(operation), figure: placeOf(operation, field), id: placeOf(operation, 'id') };
}

/** Totals are kept by the record's id, or by the id in the fact's answer. */
function hasSameIds(heir: Heir, old: AnchorEntry): boolean {
  return heir.fact && old.fact ? heir.fact.id === old.fact.id : heir.owner === old.owner;
}

/** Another action, added later, draws on it and writes what an action of the earlier anchor did. */
function wasAddedBeside(later: AnchorEntry, old: AnchorEntry): boolean {
  const byActions = ({ counted }: AnchorEntry): CountedSpan[] =>
    counted.filter(({ action }) => action !== null);
  return byActions(later).some(({ entity, field, action, from }) =>
    byActions(old).some(
      (span) => span.entity === entity && span.field === field && span.action !== action && span.from < from,
    ),
  );
}

function gainedDrawers({ drawers, namesake }: Heir): string[] {
  return drawers.filter((drawer) => !namesake?.drawers.includes(drawer));
}

function nameOf({ owner, field }: Pick<AnchorEntry, 'owner' | 'field'>): string {
  return `${owner}.${field}`;
}

function subjectOf(drawer: string): string {
  return drawer.slice(0, drawer.indexOf('.'));
}

function spanText({ entity, field, action, from, until }: CountedSpan): string {
  return JSON.stringify([entity, field, action, from, until]);
}

function unique(names: readonly string[]): string[] {
  return [...new Set(names)];
}
