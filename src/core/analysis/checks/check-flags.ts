import { flagIn } from '../../expression/builtins/flags.js';
import type { Expression } from '../../expression/expression.js';
import { approvedVariable, type Contract, type Move, type NamedAction } from '../../contract/contract.js';
import { conditionsOf, effectExpressions } from '../../contract/expressions.js';
import { directionOf, type FlagDirection } from './flag-direction.js';
import type { Mistake, Report } from '../../contract/report.js';
import { quoted } from '../../contract/wording.js';
import { isAsStrict } from '../exposure/loosened-rules.js';

const loosens: Mistake = {
  code: 'flag_loosens',
  message: 'A raised flag could make this true, and so allow something.',
  hint: "A flag may only make a condition false, as in `!flagged('injection')`.",
};
const unproved: Mistake = {
  code: 'flag_loosens',
  message: 'It cannot be shown that a raised flag only tightens this.',
  hint: "Join flags with `!`, `&&`, `||`, `all` and `exists`, all in one direction: `amount <= 50 || !flagged('injection')`.",
};
const misplaced: Mistake = {
  code: 'misplaced_flag',
  message: 'A flag cannot be read here, where it could change what is written, sent, counted or granted.',
  hint: 'Read it in a check, an `assert` or the `when` of a move.',
};

/** Refuses a contract in which a raised flag could allow something. */
export function checkFlags(contract: Contract, report: Report): void {
  // Whatever is not found below to be a condition, or a `let`, is no place for a flag.
  const unchecked = new Set([...report.scalars.keys()].filter(({ node }) => flagIn(node)));
  if (unchecked.size === 0) return;
  const checkConditions = (
    conditions: readonly Expression[],
    ofLet: (name: string) => FlagDirection,
  ): void => {
    for (const condition of conditions) {
      unchecked.delete(condition);
      const direction = directionOf(condition.node, ofLet);
      if (direction === 'to_true' || direction === 'unproved')
        refuse(condition, direction === 'to_true' ? loosens : unproved, report);
    }
  };

  for (const entity of contract.entities.values()) {
    checkConditions(conditionsOf(entity), () => 'unproved');
    for (const { transitions } of entity.fields.values()) checkMoves(transitions?.moves ?? [], report);
  }
  for (const action of contract.actions.values()) {
    if (action.kind !== 'named') continue;
    const ofLet = checkLets(action, report);
    for (const definition of action.lets.values()) unchecked.delete(definition);
    checkConditions([...conditionsOf(action.input), ...action.checks.map(({ assert }) => assert)], ofLet);
    checkApproved(action, report);
  }
  for (const expression of unchecked) refuse(expression, misplaced, report);
}

function checkLets({ lets }: NamedAction, report: Report): (name: string) => FlagDirection {
  const directions = new Map<string, FlagDirection>();
  const ofLet = (name: string): FlagDirection => {
    const definition = lets.get(name);
    if (!definition) return 'unproved';
    const direction = directions.get(name) ?? directionOf(definition.node, ofLet);
    if (direction === 'unproved') refuse(definition, unproved, report);
    // Its uses need no error of their own.
    directions.set(name, direction === 'unproved' ? 'none' : direction);
    return direction === 'unproved' ? 'none' : direction;
  };
  for (const name of lets.keys()) ofLet(name);
  return ofLet;
}

/** A `confirm` check that a flag trips would make `approved` true, and so change the effects. */
function checkApproved(action: NamedAction, report: Report): void {
  const reader = effectExpressions(action).find((expression) => expression.variables.has(approvedVariable));
  if (!reader) return;
  const mistake = {
    code: 'flag_sets_approved',
    message: `A raised flag would make \`approved\` true, and so change what ${quoted(action.name)} does.`,
    hint: 'Let this check deny, or move it to an entity that the action writes.',
    related: { at: report.placeOfSpan(reader, reader.node.span), label: 'this reads `approved`' },
  };
  for (const { assert, enforcement } of action.checks)
    if (enforcement.effect === 'confirm') refuse(assert, mistake, report);
}

/** The first usable move names the approvers, so closing it must not hand the change to others. */
function checkMoves(moves: readonly Move[], report: Report): void {
  const meet = (a?: readonly string[], b?: readonly string[]): boolean =>
    !!a?.some((each) => b?.includes(each));
  for (const [at, { from, to, when, approval }] of moves.entries()) {
    if (!when || !approval) continue;
    // Roles are not compared, since one token may hold several.
    const heir = moves
      .slice(at + 1)
      .find(
        (next) =>
          next.approval &&
          meet(from, next.from) &&
          meet(to, next.to) &&
          (next.approval.expiresMs > approval.expiresMs || !isAsStrict(next.approval, approval)),
      );
    const place = heir && report.places.get(heir);
    if (!place) continue;
    const mistake = {
      code: 'flag_changes_approvers',
      message:
        'A raised flag would pass this change to a move with other approvers, or more time to approve.',
      hint: "Add the later move's approvers to this one and give both one `expires`, or put the flag in a check.",
      related: { at: place, label: 'this move would apply instead' },
    };
    refuse(when, mistake, report);
  }
}

/** Does nothing if the expression reads no flag. */
function refuse(expression: Expression, mistake: Mistake, report: Report): void {
  const flag = flagIn(expression.node);
  if (flag) report.add(report.placeOfSpan(expression, flag.span), mistake);
}
