import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { SourceFile } from './versions.js';
import { useAction } from '../api/use-action.js';
import { Dialog } from '../ui/dialog.js';
import { Field } from '../ui/field.js';

interface AddFileDialogProps {
  readonly taken: readonly SourceFile[];
  readonly onAdd: (path: string) => void;
  readonly onClose: () => void;
}

export function AddFileDialog({ taken, onAdd, onClose }: AddFileDialogProps): JSX.Element {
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
