import { strToU8, zipSync } from 'fflate';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Excerpt } from '../../core/contract/diagnostic.js';
import { useAction } from '../api/hooks.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Panel } from '../ui/panel.js';
import { Tabs } from '../ui/tabs.js';
import { Field } from '../ui/field.js';
import type { SourceFile } from '../../core/contract/contract.js';
import { saveFile } from '../denials/save-file.js';
import { changeDraft, changeOf, type Draft } from './draft.js';
import { ProblemList } from './problem-list.js';
import type { Answer } from './use-analysis.js';
import { YamlEditor } from './yaml-editor.js';

export function FilesPanel({ draft, answer }: { draft: Draft; answer: Answer }): JSX.Element {
  const { base, files } = draft;
  const [path, setPath] = useState<string>();
  const [reveal, setReveal] = useState<Excerpt>();
  const [dialog, setDialog] = useState<'add' | 'remove'>();
  const file = files.find((each) => each.path === path) ?? files[0];
  const problems = answer.analysis?.diagnostics.filter((each) => each.file !== 'trial') ?? [];
  const close = (): void => {
    setDialog(undefined);
  };
  const remove = useAction(() => {
    changeDraft({ files: files.filter((each) => each !== file) });
    close();
    return Promise.resolve();
  });
  const tabs = files.map((each, at) => {
    const count = problems.filter((problem) => problem.file === each.path).length;
    const change = changeOf(base, each);
    return {
      key: String(at),
      label: (
        <>
          {each.path} {change && <Badge tone="accent">{change}</Badge>}{' '}
          {count > 0 && <Badge tone="danger">{count}</Badge>}
        </>
      ),
    };
  });
  return (
    <Panel
      title={
        <span class="row">
          Draft{' '}
          <span role="status">
            <Status answer={answer} count={problems.length} />
          </span>
        </span>
      }
      actions={
        <>
          <Button
            variant="quiet"
            onClick={() => {
              setDialog('add');
            }}
          >
            Add file
          </Button>
          <Button
            variant="quiet"
            disabled={files.length < 2}
            onClick={() => {
              setDialog('remove');
            }}
          >
            Remove
          </Button>
          <Button
            variant="quiet"
            icon="download"
            label="Download this file"
            onClick={() => {
              if (file) download(file);
            }}
          />
          <Button
            variant="quiet"
            icon="download"
            label="Download all files"
            onClick={() => {
              downloadAll(files);
            }}
          >
            All
          </Button>
        </>
      }
      flush
    >
      {file && (
        <div class="contract-files playground-files">
          <Tabs
            label="Files"
            tabs={tabs}
            selected={String(files.indexOf(file))}
            onSelect={(at) => {
              setPath(files[Number(at)]?.path);
            }}
          >
            <YamlEditor
              name={file.path}
              text={file.text}
              diagnostics={answer.isCurrent ? answer.analysis?.diagnostics : undefined}
              reveal={reveal}
              onChange={(text) => {
                changeDraft({ files: files.map((each) => (each === file ? { ...file, text } : each)) });
              }}
            />
          </Tabs>
        </div>
      )}
      <ProblemList
        label="Errors in the draft"
        diagnostics={problems}
        onReveal={(place) => {
          setPath(place.file);
          setReveal(place);
        }}
      />
      {dialog === 'add' && (
        <AddFileDialog
          taken={files}
          onClose={close}
          onAdd={(added) => {
            changeDraft({ files: [...files, { path: added, text: '' }] });
            setPath(added);
          }}
        />
      )}
      {dialog === 'remove' && (
        <Dialog
          title="Remove this file from the draft?"
          confirmLabel="Remove"
          danger
          action={remove}
          onClose={close}
        >
          <p>
            <code>{file?.path}</code> and your edits to it are dropped. The active contract does not change.
          </p>
        </Dialog>
      )}
    </Panel>
  );
}

function Status({ answer: { analysis, isCurrent }, count }: { answer: Answer; count: number }): JSX.Element {
  if (!isCurrent) return <Badge>Checking…</Badge>;
  if (!analysis)
    return (
      <Badge tone="warning" icon="alert">
        Not checked
      </Badge>
    );
  const failed = analysis.tests?.tests.filter(({ failure }) => failure).length ?? 0;
  if (count === 0 && failed > 0)
    return (
      <Badge tone="danger" icon="close">
        {failed === 1 ? '1 test fails' : `${failed} tests fail`}
      </Badge>
    );
  if (count === 0)
    return (
      <Badge tone="success" icon="check">
        No errors
      </Badge>
    );
  return (
    <Badge tone="danger" icon="alert">
      {count === 1 ? '1 error' : `${count} errors`}
    </Badge>
  );
}

function download({ path, text }: SourceFile): void {
  saveFile(path.slice(path.lastIndexOf('/') + 1), new Blob([text], { type: 'application/yaml' }));
}

function downloadAll(files: readonly SourceFile[]): void {
  const archive = zipSync(Object.fromEntries(files.map(({ path, text }) => [path, strToU8(text)])));
  saveFile('contract.zip', new Blob([new Uint8Array(archive)], { type: 'application/zip' }));
}

interface AddFileDialogProps {
  readonly taken: readonly SourceFile[];
  readonly onAdd: (path: string) => void;
  readonly onClose: () => void;
}

function AddFileDialog({ taken, onAdd, onClose }: AddFileDialogProps): JSX.Element {
  const [name, setName] = useState('');
  const add = useAction(() => {
    const path = name.trim();
    if (!/^[^./\\:][^/\\:]*\.ya?ml$/i.test(path))
      return Promise.reject(new Error('Use a plain file name that ends in .yaml.'));
    if (taken.some((file) => file.path === path))
      return Promise.reject(new Error('A file has this name already.'));
    onAdd(path);
    onClose();
    return Promise.resolve();
  });
  return (
    <Dialog title="Add a file" confirmLabel="Add" action={add} onClose={onClose}>
      <Field
        label="Name"
        value={name}
        onChange={setName}
        hint="A file that ends in .test.yaml holds tests, which run as you type."
      />
    </Dialog>
  );
}
