import { useQuery } from '../app/location.js';
import { api, type Listing } from './api.js';
import { useResource, type Resource } from './use-resource.js';

const pageItems = 50;
const refreshMs = 5000;

/** The page of a list that the URL's `cursor` names, kept fresh. `<Pager>` moves through it. */
export function useListing<Item>(
  route: string,
  filters: Record<string, string> = {},
): Resource<Listing<Item>> {
  const cursor = useQuery()[0].get('cursor');
  return useResource(
    (signal) => api.get<Listing<Item>>(route, { query: { ...filters, cursor, limit: pageItems }, signal }),
    [route, cursor, ...Object.values(filters)],
    { refreshMs },
  );
}
