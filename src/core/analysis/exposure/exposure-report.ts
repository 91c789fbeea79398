import type { Operation } from '../../contract/contract.js';
import type { InputControl } from './control.js';
import type { Figure } from './describe.js';
import type { Measure } from './measure.js';
import type { Direction } from '../reach/steps.js';
import type { Waiver } from '../../contract/waiver.js';

/** What a fully hijacked agent can do with no person involved. It is the JSON report as it stands. */
export interface Exposure {
  readonly contract: string;
  readonly summary: Summary;
  readonly actions: readonly ActionExposure[];
  readonly reads: readonly { readonly entity: string; readonly role: string; readonly when: string | null }[];
  /** Absent if agents hold none. They show only what `reads` covers. */
  readonly queries?: readonly QueryExposure[];
  /** `target` is an entity, or `entity.field`. */
  readonly agent_writable: readonly (Waiver & { readonly target: string })[];
}

/** The answer, over all actions together. */
export interface Summary {
  /** Money first. */
  readonly moves: readonly Moved[];
  readonly unbounded: readonly Unbounded[];
  /** Each once, the most serious first. */
  readonly warnings: readonly RankedWarning[];
}

/** The most that all actions together move of one currency, or of one kind of number that is not money. */
export interface Moved {
  /** The currency's code, `money` if it has none, or the names of the numbers. */
  readonly unit: string;
  readonly currency: string | null;
  readonly per_day: Figure;
  /** Only if `per_day` is unbounded: the figure for those of the amounts that are not. */
  readonly rest_per_day?: Figure;
  readonly in_total: Figure;
  readonly amounts: readonly (Pick<Amount, 'field' | 'kind'> & { readonly action: string })[];
}

/** An amount or a number of calls with no bound for a day, or an entity whose every record can be read. */
export interface Unbounded {
  readonly kind: 'amount' | 'calls' | 'read';
  readonly actions: readonly string[];
  readonly message: string;
}

export interface RankedWarning extends Warning {
  readonly severity: Severity;
  readonly actions: readonly string[];
}

export type Severity = 'high' | 'medium' | 'low';

export interface QueryExposure {
  readonly query: string;
  readonly roles: readonly string[];
  readonly entity: string;
  readonly fields: readonly string[];
  readonly limit: number;
}

export interface ActionExposure {
  readonly action: string;
  readonly description?: string;
  readonly roles: readonly string[];
  /** No call of it is committed without an approval. */
  readonly needs_person: boolean;
  readonly inputs: readonly InputExposure[];
  /** Only a named action has `effects` and `calls`. */
  readonly effects?: readonly EffectExposure[];
  readonly calls?: Measure;
  /** Only a named action that has any has `facts` and `sends`. */
  readonly facts?: readonly FactExposure[];
  readonly sends?: readonly SendExposure[];
  readonly writes: Measure;
  readonly amounts: readonly Amount[];
  readonly warnings: readonly Warning[];
}

export interface InputExposure extends InputControl {
  readonly name: string;
  /** The values within a list, map or object. */
  readonly parts?: readonly InputExposure[];
}

export interface EffectExposure {
  readonly operation: Operation;
  readonly entity: string;
  readonly fields: readonly string[];
  readonly needs_person: boolean;
}

export interface FactExposure {
  readonly name: string;
  readonly operation: string;
  readonly scope: string | null;
}

/** All of an action's calls of one operation of another system. */
export interface SendExposure {
  readonly operation: string;
  /** `null`: the operator says where the connector is. */
  readonly url: string | null;
  readonly needs_person: boolean;
  readonly arguments: readonly InputExposure[];
  readonly times: Measure;
}

/** The sum of a named action's input, of an argument that it sends, or of the increases or decreases of a number that an action writes. */
export interface Amount extends Measure {
  readonly field: string;
  readonly kind: 'input' | 'sent' | Direction;
  readonly currency?: string;
}

export interface Warning {
  readonly code: string;
  /** Only where the code does not settle it. */
  readonly severity?: Severity;
  readonly message: string;
}
