import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { SourceFile } from '../../core/contract/contract.js';
import type { Excerpt } from '../../core/contract/diagnostic.js';
import { useQuery } from '../app/location.js';
import { Field } from '../ui/field.js';
import { Tabs } from '../ui/tabs.js';
import { VisibleText } from '../ui/visible-text.js';
import { placesOfRule, placesOfText, type Place } from './places.js';
import { YamlEditor } from './yaml-editor.js';

const maxListedPlaces = 50;

/** A version's text. It opens at the rule that the address names, and all of its files can be searched. */
export function VersionFiles({ files }: { files: readonly SourceFile[] }): JSX.Element {
  const [query] = useQuery();
  const rule = query.get('rule');
  const ofRule = useMemo(
    () => (rule ? placesOfRule(files, { rule, action: query.get('action'), field: query.get('field') }) : []),
    [query],
  );
  const [sought, setSought] = useState('');
  const [reveal, setReveal] = useState<Excerpt | undefined>(ofRule[0]);
  const [path, setPath] = useState(reveal?.file);
  const file = files.find((each) => each.path === path) ?? files[0];
  const text = sought.trim();
  const places = text ? placesOfText(files, text) : ofRule;
  const show = (place: Place): void => {
    setPath(place.file);
    setReveal({ ...place });
  };
  return (
    <div class="contract-files">
      <div class="contract-search stack stack-tight" role="search">
        <Field label="Search all files" type="search" value={sought} onChange={setSought} />
        {(text || rule) && (
          <p class="muted small" role="status">
            {places.length === 1 ? '1 line' : `${places.length || 'No'} lines`} for{' '}
            <code>
              <VisibleText text={text || (rule ?? '')} />
            </code>
            {places.length > maxListedPlaces && `. These are the first ${maxListedPlaces}.`}
            {places.length === 0 && !text && '. The service itself applies this rule.'}
          </p>
        )}
        {places.length > 0 && (
          <ul class="contract-places small">
            {places.slice(0, maxListedPlaces).map((place, index) => (
              <li key={index}>
                <button
                  type="button"
                  class="mono"
                  onClick={() => {
                    show(place);
                  }}
                >
                  {place.file}:{place.line}
                </button>{' '}
                <code class="muted">
                  <VisibleText text={place.context} />
                </code>
              </li>
            ))}
          </ul>
        )}
      </div>
      {file && (
        <Tabs
          label="Files"
          tabs={files.map((each, at) => ({ key: String(at), label: each.path }))}
          selected={String(files.indexOf(file))}
          onSelect={(at) => {
            setPath(files[Number(at)]?.path);
          }}
        >
          <YamlEditor name={file.path} text={file.text} reveal={reveal} />
        </Tabs>
      )}
    </div>
  );
}
