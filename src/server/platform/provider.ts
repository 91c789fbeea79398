import type { FactoryProvider, InjectionToken } from '@nestjs/common';

/** A class, or a symbol from `token`, that Nest knows a `Value` by. */
export interface Token<Value = unknown> {
  readonly prototype: Value;
}

/** For a value that has no class of its own. */
export function token<Value>(name: string): symbol & Token<Value> {
  return Symbol(name) as symbol & Token<Value>;
}

/** Nest's factory provider, with the factory's parameters and result checked against the tokens. */
export function provider<Value, const Needs extends readonly Token[]>(
  provide: Token<Value>,
  inject: Needs,
  useFactory: (
    ...values: { [At in keyof Needs]: Needs[At]['prototype'] }
  ) => NoInfer<Value> | Promise<NoInfer<Value>>,
): FactoryProvider {
  return {
    provide: provide as InjectionToken,
    inject: [...inject] as InjectionToken[],
    useFactory: useFactory as FactoryProvider['useFactory'],
  };
}
