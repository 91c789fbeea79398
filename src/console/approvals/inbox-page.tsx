import type { JSX } from 'preact';
import { Page } from '../ui/page.js';
export function InboxPage(): JSX.Element {
  return <Page title="Approvals">{null}</Page>;
}
