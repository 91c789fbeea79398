import type { InputControl } from '../../core/analysis/exposure/control.js';

/** The answer of `GET /v1/contracts/{id}/exposure`, as far as it is shown. */
export interface Exposure {
  readonly contract: string;
  readonly actions: readonly ActionExposure[];
  readonly reads: readonly { entity: string; role: string; when: string | null }[];
  readonly agent_writable: readonly { target: string; reason: string }[];
}

export interface ActionExposure {
  readonly action: string;
  readonly description?: string;
  readonly roles: readonly string[];
  readonly needs_person: boolean;
  readonly inputs: readonly InputExposure[];
  readonly effects?: readonly {
    operation: string;
    entity: string;
    fields: readonly string[];
    needs_person: boolean;
  }[];
  readonly facts?: readonly { operation: string; scope: string | null }[];
  readonly sends?: readonly SendExposure[];
  readonly calls?: Measure;
  readonly writes: Measure;
  readonly amounts: readonly Amount[];
  readonly warnings: readonly { code: string; message: string }[];
}

export interface InputExposure extends InputControl {
  readonly name: string;
  readonly parts?: readonly InputExposure[];
}

interface SendExposure {
  readonly operation: string;
  readonly url: string;
  readonly needs_person: boolean;
  readonly arguments: readonly InputExposure[];
  readonly times: Measure;
}

export interface Amount extends Measure {
  readonly field: string;
  readonly kind: 'input' | 'sent' | 'increase' | 'decrease';
  readonly currency?: string;
}

export interface Measure {
  readonly per_call: Figure;
  readonly per_anchor: readonly (Figure & { readonly anchor: string })[];
  readonly per_window: readonly (Figure & { readonly window: string })[];
  readonly in_total: Figure;
}

export interface Figure {
  /** `unbounded`, `number`, or a kind of formula. */
  readonly bound: { readonly kind: string };
  readonly text: string;
}
