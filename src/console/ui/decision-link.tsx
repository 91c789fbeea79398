import type { JSX } from 'preact';
import { path } from '../api/api.js';
import { holds, useMe } from '../session/me.js';

/** A decision's id, which leads to its log entries for someone who may read them. */
export function DecisionLink({ id }: { id: string }): JSX.Element {
  const text = <code class="small">{id}</code>;
  return holds(useMe(), 'audit.read') ? <a href={path`/console/decisions/${id}`}>{text}</a> : text;
}
