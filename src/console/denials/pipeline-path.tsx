import type { JSX } from 'preact';
import type { Tone } from '../ui/badge.js';
import { Icon, type IconName } from '../ui/icon.js';
import { VisibleText } from '../ui/visible-text.js';
import type { Stage } from '../../core/decision/decision.js';
import { lookOf } from './effect-badge.js';
import './pipeline-path.css';

/** In the pipeline's order. */
export const stageLabels: Readonly<Record<Stage, string>> = {
  authz: 'Authorization',
  param_binding: 'Binding',
  shape: 'Shape',
  check: 'Checks',
  limit: 'Limits',
  approval: 'Approval',
};

export function stageLabel(stage: string): string {
  return Object.hasOwn(stageLabels, stage) ? stageLabels[stage as Stage] : stage;
}

export interface PathFinding {
  readonly stage: string;
  readonly rule: string;
  readonly field?: string | null;
  readonly effect: string;
}

interface PipelinePathProps {
  readonly outcome: string;
  readonly findings: readonly PathFinding[];
}

const states = {
  passed: { label: 'Passed', tone: 'success', icon: 'check' },
  stopped: { label: 'Stopped here', tone: 'danger', icon: 'close' },
  waiting: { label: 'Held for approval', tone: 'warning', icon: 'clock' },
  unreached: { label: 'Not reached', tone: 'neutral', icon: undefined },
} satisfies Record<string, { label: string; tone: Tone; icon: IconName | undefined }>;

/** A decision as its way through the stages, with each finding under the stage where it arose. */
export function PipelinePath({ outcome, findings }: PipelinePathProps): JSX.Element {
  const stages = Object.entries(stageLabels).map(([stage, label]) => ({
    label,
    arisen: findings.filter((finding) => finding.stage === stage),
  }));
  const stop = stages.findIndex(({ arisen }) =>
    arisen.some(({ effect }) => effect === 'deny' || effect === 'freeze'),
  );
  function stateAt(place: number): keyof typeof states {
    if (outcome === 'denied' && place >= stop) return place === stop ? 'stopped' : 'unreached';
    return outcome === 'pending' && place === stages.length - 1 ? 'waiting' : 'passed';
  }
  return (
    <div class="path">
      <ol aria-label="Path through the pipeline">
        {stages.map(({ label, arisen }, place) => {
          const state = stateAt(place);
          const { tone, icon } = states[state];
          return (
            <li key={label} class={`path-stage path-${state} tone-${tone}`}>
              <span class="path-node">{icon && <Icon name={icon} />}</span>
              <strong>{label}</strong>
              <span class="path-state">{states[state].label}</span>
              {arisen.map((finding, index) => (
                <PathNote key={index} {...finding} />
              ))}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function PathNote({ rule, field, effect }: PathFinding): JSX.Element {
  const { label, tone } = lookOf(effect);
  return (
    <div class={`path-note tone-${tone}`}>
      <span>{label} by</span>
      <code>
        <VisibleText text={rule} />
      </code>
      {field && (
        <span class="muted">
          on <VisibleText text={field} />
        </span>
      )}
    </div>
  );
}
