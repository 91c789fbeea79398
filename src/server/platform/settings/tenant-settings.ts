import { CountersignError } from '../../../core/error.js';

export const defaultMaxTenants = 1000;
/** With many more, a replica would pass 400 MB. */
const defaultMaxOpenTenants = 48;

export interface TenantSettings {
  /** The path of the claim that names a token's tenant. */
  readonly claim: string;
  readonly home: string;
  /** Beside the home tenant. */
  readonly max: number;
  /** How many of those one replica keeps in memory. */
  readonly maxOpen: number;
  /** The paths of the claims whose values mean the same in every tenant. */
  readonly globalClaims: readonly string[];
}

/** `undefined` for an installation with no tenants. */
export function readTenantSettings(read: (name: string) => string | undefined): TenantSettings | undefined {
  const claim = read('COUNTERSIGN_TENANT_CLAIM');
  const home = read('COUNTERSIGN_HOME_TENANT');
  const max = read('COUNTERSIGN_MAX_TENANTS');
  const maxOpen = read('COUNTERSIGN_MAX_OPEN_TENANTS');
  const globalClaims = read('COUNTERSIGN_GLOBAL_CLAIMS');
  if (claim === undefined) {
    if (home !== undefined) throw invalid('COUNTERSIGN_HOME_TENANT needs COUNTERSIGN_TENANT_CLAIM.');
    if (max !== undefined) throw invalid('COUNTERSIGN_MAX_TENANTS needs COUNTERSIGN_TENANT_CLAIM.');
    if (maxOpen !== undefined) throw invalid('COUNTERSIGN_MAX_OPEN_TENANTS needs COUNTERSIGN_TENANT_CLAIM.');
    if (globalClaims !== undefined)
      throw invalid('COUNTERSIGN_GLOBAL_CLAIMS needs COUNTERSIGN_TENANT_CLAIM.');
    return undefined;
  }
  if (home === undefined) {
    throw invalid(
      'COUNTERSIGN_TENANT_CLAIM needs COUNTERSIGN_HOME_TENANT: the tenant of your own staff, who publish the contract.',
    );
  }
  if (max !== undefined && !/^\d{1,7}$/.test(max))
    throw invalid('COUNTERSIGN_MAX_TENANTS must be a whole number.');
  if (maxOpen !== undefined && !/^[1-9]\d{0,6}$/.test(maxOpen))
    throw invalid('COUNTERSIGN_MAX_OPEN_TENANTS must be a whole number, from 1.');
  return {
    claim,
    home,
    max: Number(max ?? defaultMaxTenants),
    maxOpen: Number(maxOpen ?? defaultMaxOpenTenants),
    // One issuer never gives two people the same `sub` (OpenID Connect Core, section 2).
    globalClaims: (globalClaims ?? 'sub').split(',').map((path) => path.trim()),
  };
}

function invalid(message: string): CountersignError {
  return new CountersignError('invalid_setting', message);
}
