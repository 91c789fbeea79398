export interface PageProps {
  /** What stood for `:id` in the route's path. Empty if it has none. */
  readonly id: string;
}
