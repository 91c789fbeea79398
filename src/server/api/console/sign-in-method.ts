/** The answer of `GET /console/sign-in`, which the console and `countersign console` read. */
export type SignInMethod = LinkMethod | ProviderMethod | { readonly method: 'none'; readonly reason: string };

export interface LinkMethod {
  readonly method: 'link';
  /** The contract's human roles, which a link may give. */
  readonly roles: readonly string[];
}

export interface ProviderMethod {
  readonly method: 'oidc';
  readonly client_id: string;
  readonly scope: string;
  readonly parameters: Readonly<Record<string, string>>;
  /** What the console needs of the provider's discovery document. */
  readonly provider: {
    readonly issuer: string;
    readonly authorization_endpoint: string;
    readonly token_endpoint: string;
    readonly authorization_response_iss_parameter_supported?: boolean;
    readonly id_token_signing_alg_values_supported?: string[];
  };
}
