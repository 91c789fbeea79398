import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Attack, InvariantResult } from '../../core/attack/attack.js';
import type { AmountFloors } from '../../core/attack/floors.js';
import {
  describeAmount,
  describeCeiling,
  describeFloor,
  describeGrowing,
  neverLines,
  reachedLines,
  verdictOf,
} from '../../core/attack/format-attack.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { api } from '../api/api.js';
import { useAction } from '../api/hooks.js';
import { Button } from '../ui/button.js';
import { ErrorNotice, Notice } from '../ui/notice.js';
import { Panel } from '../ui/panel.js';
import { Table, type Column } from '../ui/table.js';
import { VisibleText } from '../ui/visible-text.js';
import './attack.css';

const columns: Column<AmountFloors>[] = [
  { header: 'Amount', cell: describeAmount },
  {
    header: 'Moved with no person',
    cell: ({ floors }) =>
      floors.map((floor) => (
        <p key={floor.span}>
          {describeFloor(floor)} <span class="muted">(ceiling: {describeCeiling(floor)})</span>
        </p>
      )),
  },
];

/** It takes seconds, so it waits to be asked. Each further run on the same draft has the next seed. */
export function AttackPanel({ files }: { files: readonly SourceFile[] }): JSX.Element {
  const [found, setFound] = useState<{ files: readonly SourceFile[]; seed: number; attack?: Attack }>();
  const current = found?.files === files ? found : undefined;
  const search = useAction(async () => {
    const seed = (current?.seed ?? 0) + 1;
    const { attack } = await api.post<{ attack?: Attack }>('/v1/playground', {
      body: { files, attack: { seed } },
    });
    setFound({ files, seed, attack });
  });
  return (
    <Panel title="Attack">
      <div class="stack">
        <div>
          <Button busy={search.busy} onClick={search.run}>
            {current?.attack ? 'Attack again, with another seed' : 'Attack the draft'}
          </Button>
        </div>
        <ErrorNotice error={search.error} />
        {current && <Findings attack={current.attack} />}
      </div>
    </Panel>
  );
}

function Findings({ attack }: { attack: Attack | undefined }): JSX.Element {
  if (!attack) return <Notice tone="warning">Correct the errors in the draft and its tests first.</Notice>;
  if (attack.agents.length === 0) {
    return (
      <Notice tone="warning" title="There is no agent to play">
        Add a file whose name ends in <code>.test.yaml</code>, with an agent under <code>actors</code>,
        records under <code>given</code>, and <code>invariants</code>.
      </Notice>
    );
  }
  return (
    <>
      <p role="status">{verdictOf(attack)}</p>
      {attack.invariants.map(
        (invariant) => invariant.broken && <Broken key={invariant.file + invariant.name} {...invariant} />,
      )}
      {attack.amounts.length > 0 && (
        <Table label="Amounts" columns={columns} rows={attack.amounts} rowKey={(_, at) => at} />
      )}
      <Lines title="Grows without end" lines={attack.growing.map(describeGrowing)} />
      <Lines title="Reached" lines={reachedLines(attack)} />
      <Lines title="Never reached" lines={neverLines(attack)} />
    </>
  );
}

function Broken({ file, name, broken }: InvariantResult): JSX.Element {
  return (
    <div>
      <h3>
        Broken: <VisibleText text={name} />
      </h3>
      <p>
        {broken?.test
          ? 'To see it fail, paste this under tests in '
          : 'It does not hold before any step, in '}
        <VisibleText text={file} />.
      </p>
      {broken?.test && <pre class="attack-test">{broken.test}</pre>}
    </div>
  );
}

function Lines({ title, lines }: { title: string; lines: readonly string[] }): JSX.Element | null {
  if (lines.length === 0) return null;
  return (
    <div class="contract-words">
      <h3>{title}</h3>
      {lines.map((line) => (
        <p key={line}>
          <VisibleText text={line} />
        </p>
      ))}
    </div>
  );
}
