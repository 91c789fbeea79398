import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

/** The answer of `GET /v1/me`. */
export interface Me {
  readonly id: string;
  readonly user_name: string;
  readonly kind: 'agent' | 'human' | 'service';
  readonly roles: readonly string[];
  readonly grants: readonly string[];
  readonly may_approve: boolean;
  readonly tenant?: { readonly name: string; readonly is_home: boolean };
}

export const MeContext = createContext<Me | undefined>(undefined);

export function useMe(): Me {
  const me = useContext(MeContext);
  if (!me) throw new Error('Nobody is signed in.');
  return me;
}

/** Whether the person holds any of these grants. */
export function holds(me: Me, ...grants: string[]): boolean {
  return grants.some((grant) => me.grants.includes(grant));
}
