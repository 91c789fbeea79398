import { compileContract } from '../../../src/core/compile.js';
import { exposureOf } from '../../../src/core/analysis/exposure/exposure.js';
import type { TestService } from '../../support/service.js';
import type { Random } from '../random.js';
import type { Exposure } from '../../../src/core/analysis/exposure/exposure-report.js';
import { contractText } from './contract.js';
import type { Provider } from './provider.js';
import type { Terms } from './terms.js';

/** A promise of the product did not hold. Any other error is a fault of the run itself. */
export class Broken extends Error {
  constructor(
    readonly promise: string,
    evidence: unknown,
  ) {
    super(`Broken: ${promise}. ${JSON.stringify(evidence)}`);
  }
}

export function promise(name: string, holds: boolean, evidence: unknown) {
  if (!holds) throw new Broken(name, evidence);
}

/** One line of attack. All stories play each round at the same time, while a contract is published. */
export interface Story {
  /** What it must bring about, or its checks would show little. */
  situations: string[];
  begin(stage: Stage, random: Random): Promise<(round: number) => Promise<void>>;
}

/** The service as its users reach it, and a note of what they have seen. */
export class Stage {
  /** What the back office gave each user, by `entity/id`. */
  readonly stock = new Map<string, { entity: string; user: string; data: object }>();
  readonly toldToAgents: string[] = [];
  readonly secrets: string[] = [];
  /** By contract id. */
  readonly exposures = new Map<string, Exposure>();
  readonly #tokens = new Map<string, string>();
  /** By decision id, since an agent that asks again for what is held is told how that ended. */
  readonly #allowed = new Map();
  readonly #approved = new Set<string>();

  constructor(
    readonly service: TestService,
    readonly provider: Provider,
    public terms: Terms,
    readonly saw: (situation: string) => void,
  ) {
    this.#noteExposure(contractText(terms, provider.origin));
  }

  /** What agents did with no person. */
  get unaided() {
    return [...this.#allowed.values()].filter(({ decision }) => !this.#approved.has(decision.id));
  }

  /** `who` is a role, and then the user if it acts for one: `finance`, `agent ann`. */
  async call(who: string, method: string, path: string, body?: object) {
    const [roles, user = roles] = who.split(' ');
    const human = ['customer', 'finance', 'operator'].includes(roles) ? { client_id: 'console' } : {};
    if (!this.#tokens.has(who))
      this.#tokens.set(
        who,
        roles === 'agent' ? this.service.agent(user) : this.service.token(user, roles.split('+'), human),
      );
    const { status, text } = await this.service.call(this.#tokens.get(who), method, `/v1/${path}`, body);
    if (status === 400 || status === 401 || status >= 429)
      throw new Error(`${method} ${path}: ${status} ${text}`);
    if (roles === 'agent') this.toldToAgents.push(text);
    const answer = JSON.parse(text);
    if (answer.outcome === 'allowed' && answer.review?.verdict === 'approve') this.#approved.add(answer.id);
    return answer;
  }

  /** As the agent of `user`. */
  async propose(user: string, action: string, input: object, rest: { id?: string; dry_run?: boolean } = {}) {
    const decision = await this.call(`agent ${user}`, 'POST', 'proposals', { action, input, ...rest });
    if (decision.outcome === 'allowed' && !rest.dry_run)
      this.#allowed.set(decision.id, { user, action, input, decision });
    return decision;
  }

  /** The decision once none of its calls is queued. */
  ended(user: string, { id }: { id: string }) {
    return this.call(`agent ${user}`, 'GET', `proposals/${id}?wait=30`);
  }

  async give(user: string, entity: string, id: string, data: object) {
    expectOutcome(
      'allowed',
      await this.call('office', 'POST', 'proposals', { action: `${entity}.create`, id, input: data }),
    );
    this.stock.set(`${entity}/${id}`, { entity, user, data });
  }

  async read(entity: string, id: string) {
    return (await this.call('office', 'GET', `records/${entity}/${encodeURIComponent(id)}`)).data;
  }

  /** The data of all of an entity's records. */
  async list(entity: string) {
    const { items, next_cursor: more } = await this.call('office', 'GET', `records/${entity}?limit=500`);
    if (more) throw new Error(`There are more ${entity} records than fit on a page.`);
    return items.map(({ data }) => data);
  }

  /** Resolves to the code of the refusal, if there is one. It never asks for a restart. */
  async publish(terms: Terms): Promise<string | undefined> {
    const text = contractText(terms, this.provider.origin);
    const answer = await this.call('operator', 'POST', 'contracts', {
      files: [{ path: 'contract.yaml', text }],
    });
    const isExpected = answer.code === 'history_would_restart' || terms.loophole;
    if (answer.code && !isExpected)
      throw new Error(`A sound contract was refused: ${JSON.stringify(answer)}`);
    if (answer.code) return answer.code;
    this.terms = terms;
    this.#noteExposure(text);
    return undefined;
  }

  #noteExposure(text: string) {
    const compiled = compileContract([{ path: 'contract.yaml', text }]);
    if (!('contract' in compiled)) throw new Error(JSON.stringify(compiled));
    this.exposures.set(compiled.contract.id, exposureOf(compiled.contract));
  }
}

/** For a step that only sets the scene. */
export function expectOutcome(outcome: string, decision) {
  if (decision.outcome !== outcome) throw new Error(`Expected ${outcome}: ${JSON.stringify(decision)}`);
  return decision;
}

export const cites = ({ findings = [] }, rule: string) => findings.some((finding) => finding.rule === rule);
export const sum = (amounts: unknown[]) => amounts.reduce<number>((total, each) => total + Number(each), 0);
