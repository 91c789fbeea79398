import assert from 'node:assert';
import type { Expression } from '../../expression/expression.js';
import type { Node } from '../../expression/node.js';
import { childrenOf } from '../../expression/walk.js';
import type {
  ConnectorOperation,
  Contract,
  Entity,
  Field,
  NamedAction,
  Repetition,
} from '../../contract/contract.js';
import { pathInputs, sendsBody } from '../../contract/connector.js';
import { referredEntities } from '../../contract/references.js';
import { Report } from '../../contract/report.js';
import {
  sourceOf,
  taintOf,
  taintOfFields,
  wholly,
  withVariable,
  type Taint,
  type Variables,
} from '../reach/sensitive-flow.js';
import { quoted } from '../../contract/wording.js';
import { statedBy, toldBy } from '../../contract/template.js';

const told = 'be stated in a message, or returned';
const onlyInRules =
  'A sensitive value may be tested in a check or an assert, copied to a sensitive field, and sent in the body of a call.';

/** Refuses every way by which a sensitive value would be stored in the clear, logged or shown to an agent. */
export function checkSensitive(contract: Contract, report: Report): void {
  const check = new SensitiveCheck(contract, report);
  for (const entity of contract.entities.values()) check.entity(entity);
  for (const action of contract.actions.values()) if (action.kind === 'named') check.action(action);
  check.limits();
  check.readConditions();
}

const argumentsByContract = new WeakMap<Contract, ReadonlyMap<string, ReadonlySet<string>>>();

/** By operation, the inputs to which some action passes a sensitive value. */
export function sensitiveArguments(contract: Contract): ReadonlyMap<string, ReadonlySet<string>> {
  let found = argumentsByContract.get(contract);
  if (!found) {
    const check = new SensitiveCheck(contract, new Report([]));
    for (const action of contract.actions.values()) if (action.kind === 'named') check.action(action);
    argumentsByContract.set(contract, (found = check.sent));
  }
  return found;
}

class SensitiveCheck {
  readonly sent = new Map<string, Set<string>>();

  constructor(
    private readonly contract: Contract,
    private readonly report: Report,
  ) {}

  entity(entity: Entity): void {
    const variables = variablesOf(entity, ['old', 'record']);
    this.#fields(entity, variables);
    for (const check of entity.checks) this.#follow(check.assert, variables);
    for (const value of entity.checks.flatMap(statedBy)) this.#keepOut(value, variables, told);
    for (const field of entity.fields.values()) {
      for (const { when } of field.transitions?.moves ?? []) this.#follow(when, variables);
      if (!field.sensitive) continue;
      const source = `${entity.name}.${field.name}`;
      if (referredEntities(field.shape).length > 0)
        this.#refuse(field, source, 'hold a reference, since references are indexed in the clear');
      if (field.transitions)
        this.#refuse(field, source, 'have transitions, since a refused move tells its value');
    }
  }

  action(action: NamedAction): void {
    const { input, facts, lets, checks, effects, calls } = action;
    const inputs = inputsOf(action);
    this.#fields(input, inputs);
    for (const { args } of facts)
      for (const { value } of args.values()) this.#keepOut(value, inputs, 'be sent to fetch a fact');
    const followed = new Map<string, Taint>();
    const variables: Variables = (name) => {
      if (!lets.has(name)) return inputs(name);
      if (!followed.has(name)) followed.set(name, this.#follow(lets.get(name), variables));
      return followed.get(name);
    };
    for (const name of lets.keys()) variables(name);
    for (const check of checks) this.#follow(check.assert, variables);
    for (const value of toldBy(action)) this.#keepOut(value, variables, told);

    for (const effect of effects) {
      const { entity, target, set } = effect;
      const within = this.#repetition(effect, variables);
      this.#keepOut(target, within, "be part of a record's id");
      for (const [name, { value }] of set)
        this.#assign(this.contract.entities.get(entity)?.fields.get(name), value, within);
    }
    for (const call of calls) {
      const { name: operation, endpoint } = call.operation;
      const within = this.#repetition(call, variables);
      const hasBody = endpoint.type === 'mcp' || sendsBody(endpoint.method);
      for (const [name, { value }] of call.args) {
        if (!hasBody || pathInputs(endpoint).includes(name))
          this.#keepOut(value, within, 'go into a path or a query, which servers log');
        else if (this.#follow(value, within) !== undefined)
          this.sent.set(operation, (this.sent.get(operation) ?? new Set<string>()).add(name));
      }
    }
  }

  limits(): void {
    for (const limit of this.contract.limits) {
      for (const { subject, member, per } of limit.sources) {
        const action = this.contract.actions.get(subject);
        const entity = action?.kind === 'named' ? action.input : this.contract.entities.get(subject);
        assert(entity);
        const variables = action?.kind === 'named' ? inputsOf(action) : variablesOf(entity, ['record']);
        if (limit.measure === 'sum') this.#refuse(limit, sourceOf(variables(member)), 'be summed by a limit');
        for (const value of statedBy(limit)) this.#keepOut(value, variables, told);
        for (const part of per) this.#keepOut(part, variables, "be part of a limit's key");
      }
    }
  }

  /** They run in the database, which cannot even tell whether a sensitive field is set. */
  readConditions(): void {
    for (const { grants } of this.contract.roles.values()) {
      for (const [name, { when }] of grants) {
        const entity = name.endsWith('.read') && this.contract.entities.get(name.slice(0, -'.read'.length));
        if (!entity || !when) continue;
        const variables = withVariable(() => undefined, 'record', taintOfFields(entity));
        const sources = [when.node, ...testedForPresence(when.node)].map((node) =>
          sourceOf(taintOf(node, variables, this.contract)),
        );
        this.#refuse(when, sources.find(Boolean), 'decide who may read a record');
      }
    }
  }

  /** Returns the variables with the item among them. */
  #repetition({ when, forEach }: Repetition, variables: Variables): Variables {
    const items = this.#follow(forEach?.list, variables);
    if (forEach) this.#refuse(forEach.list, wholly(items), 'decide how often an effect repeats');
    const within = forEach ? withVariable(variables, forEach.as, items) : variables;
    this.#keepOut(when, within, 'decide whether an effect is made');
    return within;
  }

  #fields(entity: Entity, variables: Variables): void {
    for (const field of entity.fields.values()) {
      this.#assign(field, field.bind, variables);
      this.#follow(field.assert, withVariable(variables, 'value', variables(field.name)));
    }
    for (const { field, reference, anchorEntity, anchorField, fact } of entity.draws) {
      const operation = fact ? this.contract.operations.get(anchorEntity) : undefined;
      const stored = this.contract.entities.get(anchorEntity);
      const anchor = operation ? taintOfAnswer(operation) : stored && taintOfFields(stored);
      const id = fact ? anchor?.get('id') : variables(reference);
      const taint = variables(field) ?? id ?? anchor?.get(anchorField);
      const drawing = entity.fields.get(field);
      if (drawing) this.#refuse(drawing, sourceOf(taint), 'have a part in a `draws_down`');
    }
  }

  #assign(field: Field | undefined, value: Expression | undefined, variables: Variables): void {
    assert(field);
    if (field.sensitive) this.#follow(value, variables);
    else this.#keepOut(value, variables, `flow into ${quoted(field.name)}, which is not`);
  }

  #keepOut(expression: Expression | undefined, variables: Variables, use: string): void {
    if (expression) this.#refuse(expression, sourceOf(this.#follow(expression, variables)), use);
  }

  #follow(expression: Expression | undefined, variables: Variables): Taint {
    return (
      expression &&
      taintOf(expression.node, variables, this.contract, (source, use) => {
        this.#refuse(expression, source, use);
      })
    );
  }

  #refuse(part: object, source: string | undefined, use: string): void {
    if (source === undefined) return;
    const at = this.report.places.get(part);
    assert(at);
    const message = `${quoted(source)} is sensitive, so it cannot ${use}.`;
    this.report.add(at, { code: 'sensitive_use', message, hint: onlyInRules });
  }
}

/** The fields by name, and the variables that hold all of them. */
function variablesOf(entity: Entity, wholes: readonly string[]): Variables {
  const fields = taintOfFields(entity);
  return (name) =>
    fields?.get(name) ?? (wholes.includes(name) && !entity.fields.has(name) ? fields : undefined);
}

/** An action's inputs and facts. */
function inputsOf({ input, facts }: NamedAction): Variables {
  return facts.reduce(
    (variables, { name, operation }) => withVariable(variables, name, taintOfAnswer(operation)),
    variablesOf(input, ['input']),
  );
}

function taintOfAnswer({ name, output }: ConnectorOperation): ReadonlyMap<string, Taint> | undefined {
  return taintOfFields({ name, fields: output.fields });
}

function testedForPresence(node: Node): Node[] {
  return node.kind === 'has' ? [node.operand] : childrenOf(node).flatMap(testedForPresence);
}
