import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Excerpt } from '../../core/contract/diagnostic.js';
import { RequestError } from '../../client/api-client.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Field } from '../ui/field.js';
import { Panel } from '../ui/panel.js';
import { EmptyState, Loading } from '../ui/states.js';
import { changeDraft, chooseTrial, editTrial, type Draft } from './draft.js';
import { ProblemList } from './problem-list.js';
import { OutcomeBadge } from './trial-result.js';
import type { Analysis, Answer, Choice } from './use-analysis.js';
import { YamlEditor } from './yaml-editor.js';

export function TrialPanel({
  draft: { choice, trial },
  answer,
}: {
  draft: Draft;
  answer: Answer;
}): JSX.Element {
  const { analysis, isCurrent } = answer;
  const [reveal, setReveal] = useState<Excerpt>();
  // The form and the editor keep what they last showed while the draft has errors or a sample is on its way.
  const shown = useRef<{ outline?: Analysis; text?: string }>({});
  if (analysis?.contract) shown.current.outline = analysis;
  if (trial !== undefined) shown.current.text = trial;
  const { outline, text } = shown.current;
  const choose = (wish: Partial<Choice>): void => {
    const next = outline && nearest(outline, wish);
    if (next) chooseTrial(next);
  };

  useEffect(() => {
    // After a failure the sample is still wanted, unless the draft has lost its role or action.
    const isRefused = answer.error instanceof RequestError && answer.error.status === 400;
    if (!isCurrent || trial !== undefined || !(analysis ?? isRefused)) return;
    if (choice) changeDraft({ trial: analysis?.sample ?? text ?? '' });
    else choose({});
  }, [isCurrent, analysis]);

  const picked = outline && nearest(outline, choice ?? {});
  const granted = outline?.roles?.find(({ name }) => name === picked?.role)?.actions ?? [];
  return (
    <Panel
      title="Try a proposal"
      actions={
        isCurrent ? (
          analysis?.decision && <OutcomeBadge outcome={analysis.decision.outcome} />
        ) : (
          <Badge>Checking…</Badge>
        )
      }
      flush
    >
      {picked && (
        <fieldset class="playground-choice" aria-label="Fill in a sample" disabled={!analysis?.contract}>
          <Field
            label="Role"
            value={picked.role}
            options={outline.roles?.map(({ name }) => ({ value: name, label: name }))}
            onChange={(role) => {
              choose({ role });
            }}
          />
          <Field
            label="Action"
            value={picked.action}
            options={[...new Set([...granted, ...(outline.actions ?? [])])].map((value) => ({
              value,
              label: granted.includes(value) ? value : `${value} (not granted)`,
            }))}
            onChange={(action) => {
              choose({ role: picked.role, action });
            }}
          />
          <Button
            label="Refill the sample"
            onClick={() => {
              editTrial(picked, undefined);
            }}
          >
            Refill
          </Button>
        </fieldset>
      )}
      {text !== undefined ? (
        <div class="playground-trial">
          <YamlEditor
            name="trial"
            text={text}
            diagnostics={isCurrent ? analysis?.diagnostics : undefined}
            reveal={reveal}
            onChange={(edited) => {
              if (edited !== shown.current.text) editTrial(choice, edited);
            }}
          />
        </div>
      ) : isCurrent && !picked ? (
        <EmptyState icon="play" title="Nothing to propose yet">
          It needs a draft that compiles, with a role and an entity or action.
        </EmptyState>
      ) : (
        <Loading />
      )}
      <ProblemList
        label="Errors in the proposal"
        diagnostics={analysis?.diagnostics.filter(({ file }) => file === 'trial') ?? []}
        onReveal={setReveal}
      />
    </Panel>
  );
}

/** The role and action that were chosen, if the draft still has them. Otherwise an agent's role, and an action that it holds. */
function nearest({ roles = [], actions = [] }: Analysis, wish: Partial<Choice>): Choice | undefined {
  const role =
    roles.find(({ name }) => name === wish.role) ??
    roles.find(({ kind, actions: held }) => kind === 'agent' && held.length > 0) ??
    roles[0];
  const action = actions.find((name) => name === wish.action) ?? role?.actions[0] ?? actions[0];
  return role && action !== undefined ? { role: role.name, action } : undefined;
}
