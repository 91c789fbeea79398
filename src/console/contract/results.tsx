import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Panel } from '../ui/panel.js';
import { EmptyState, ErrorState, Loading } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { ExposureReport } from './exposure-report.js';
import { TestResults } from './test-results.js';
import { TrialResult } from './trial-result.js';
import type { Answer } from './use-analysis.js';

const tabs = [
  { key: 'decision', label: 'Decision' },
  { key: 'exposure', label: 'Exposure' },
  { key: 'tests', label: 'Tests' },
] as const;
type View = (typeof tabs)[number]['key'];

export function Results({ answer }: { answer: Answer }): JSX.Element {
  const [view, setView] = useState<View>('decision');
  return (
    <Tabs label="Results" tabs={tabs} selected={view} onSelect={setView}>
      <div class="playground-results" aria-busy={!answer.isCurrent}>
        {resultOf(view, answer) ?? <Panel flush>{standIn(view, answer)}</Panel>}
      </div>
    </Tabs>
  );
}

function resultOf(view: View, { analysis }: Answer): JSX.Element | undefined {
  if (view === 'exposure') return analysis?.exposure && <ExposureReport exposure={analysis.exposure} />;
  if (view === 'tests') return analysis?.tests && <TestResults run={analysis.tests} />;
  return analysis?.decision && <TrialResult decision={analysis.decision} />;
}

function standIn(view: View, { analysis, error, isCurrent, retry }: Answer): JSX.Element {
  if (error) return <ErrorState error={error} onRetry={retry} />;
  if (!analysis) return <Loading />;
  const isOwn = ({ file }: { file: string }): boolean => (file === 'trial') === (view === 'decision');
  if (!analysis.contract || analysis.diagnostics.some(isOwn)) {
    return (
      <EmptyState icon="alert" title="Correct the errors first">
        They are underlined above, and listed under the editor.
      </EmptyState>
    );
  }
  if (view === 'tests') {
    return (
      <EmptyState icon="check" title="The draft has no tests">
        Add a file whose name ends in <code>.test.yaml</code>. Its tests run as you type.
      </EmptyState>
    );
  }
  return isCurrent ? <EmptyState icon="play" title="Nothing has been proposed" /> : <Loading />;
}
