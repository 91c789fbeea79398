import type { Stage } from '../../core/decision/decision.js';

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
