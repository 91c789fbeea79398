import type { JSX } from 'preact';
import { api } from '../api/api.js';
import { useResource } from '../api/use-resource.js';
import { MeContext, type Me } from '../session/me.js';
import { Frame } from '../shell/frame.js';
import { Loaded } from '../ui/states.js';
import { Outlet } from './outlet.js';

export function App(): JSX.Element {
  const me = useResource((signal) => api.get<Me>('/v1/me', { signal }), []);
  return (
    <Loaded resource={me}>
      {(person) => (
        <MeContext.Provider value={person}>
          <Frame>
            <Outlet />
          </Frame>
        </MeContext.Provider>
      )}
    </Loaded>
  );
}
