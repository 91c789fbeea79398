import type { JSX } from 'preact';
import { Page } from '../ui/page.js';
export function AgentsPage(): JSX.Element {
  return <Page title="Frozen agents">{null}</Page>;
}
