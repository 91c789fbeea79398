import { attack, type Attack } from '../../../../core/attack/attack.js';
import { runTests, type TestRun } from '../../../../core/testing/run-tests.js';
import { compileContract, compileStoredContract, isTestFile } from '../../../../core/compile.js';
import type { Contract, TokenKind, SourceFile } from '../../../../core/contract/contract.js';
import type { Diagnostic } from '../../../../core/contract/diagnostic.js';
import { exposureOf } from '../../../../core/analysis/exposure/exposure.js';
import { stringifyJson } from '../../../../core/values/stringify.js';
import type { Exposure } from '../../../../core/analysis/exposure/exposure-report.js';
import { runTrial, type TrialDecision } from './run-trial.js';
import { sampleTrial } from './sample-trial.js';
import type { PlaygroundRequest } from './playground.schemas.js';

/** All that the worker thread is ever given. */
export type Job =
  | ({ readonly kind: 'playground' } & PlaygroundRequest)
  | { readonly kind: 'exposure'; readonly id: string; readonly files: readonly SourceFile[] };

/** JSON text, so that the main thread neither copies a large tree nor serialises one. */
export type JobAnswer = { readonly json: string } | { readonly refusal: Refusal };

export type Refusal = 'stored_contract' | 'unknown_sample';

export interface PlaygroundResult {
  /** `null` if the contract has errors. Only `diagnostics` is then given. */
  readonly contract: string | null;
  /** Of the contract or, once that compiles, of the trial and the test files. */
  readonly diagnostics: readonly Diagnostic[];
  readonly exposure?: Exposure;
  readonly actions?: readonly string[];
  readonly roles?: readonly RoleOutline[];
  readonly sample?: string;
  readonly decision?: TrialDecision;
  readonly tests?: TestRun;
  readonly attack?: Attack;
}

interface RoleOutline {
  readonly name: string;
  readonly kind: TokenKind;
  /** Those that it holds a grant for. */
  readonly actions: readonly string[];
}

/** Well within the worker's time limit, which also covers compiling and the search's last episode. */
const attackBounds = { ms: 4000, steps: 30_000 };

/** Works from the job alone: nothing that it imports can reach the database or a connector. */
export function runJob(job: Job): JobAnswer {
  const startMs = performance.now();
  const compiled = (job.kind === 'exposure' ? compileStoredContract : compileContract)(job.files);
  if (job.kind === 'exposure') {
    if (!('contract' in compiled)) return { refusal: 'stored_contract' };
    return { json: stringifyJson({ ...exposureOf(compiled.contract), contract: job.id }) };
  }
  if (!('contract' in compiled)) return answer({ contract: null, diagnostics: compiled.diagnostics });

  const { contract } = compiled;
  const role = job.sample && contract.roles.get(job.sample.role);
  const action = job.sample && contract.actions.get(job.sample.action);
  if (job.sample && !(role && action)) return { refusal: 'unknown_sample' };
  const sample = role && action && sampleTrial(contract, role, action);
  const trial = job.trial ?? sample;
  const tried = trial === undefined ? undefined : runTrial(contract, trial);
  const testFiles = job.files.filter(({ path }) => isTestFile(path));
  const tested = job.runTests ? runTests(contract, testFiles) : undefined;
  const isOutOfTime = (): boolean => performance.now() - startMs > attackBounds.ms;
  const attacked =
    job.attack && attack(contract, testFiles, { ...job.attack, steps: attackBounds.steps, isOutOfTime });
  return answer({
    contract: contract.id,
    diagnostics: [tried, tested ?? attacked].flatMap((part) =>
      part && 'diagnostics' in part ? part.diagnostics : [],
    ),
    exposure: exposureOf(contract),
    actions: [...contract.actions.keys()],
    roles: outlineRoles(contract),
    sample,
    decision: tried && 'outcome' in tried ? tried : undefined,
    tests: tested && 'tests' in tested ? tested : undefined,
    attack: attacked && 'passed' in attacked ? attacked : undefined,
  });
}

function outlineRoles({ roles, actions }: Contract): RoleOutline[] {
  return [...roles.values()].map(({ name, kind, grants }) => ({
    name,
    kind,
    actions: [...grants.keys()].filter((grant) => actions.has(grant)),
  }));
}

function answer(result: PlaygroundResult): JobAnswer {
  return { json: stringifyJson(result) };
}
