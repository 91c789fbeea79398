const dryRun = {
  type: 'boolean',
  description: 'True to do nothing, and only learn the outcome and what it returns, such as a price.',
};

/** A tool's input schema, for an action that returns values. */
export function withDryRun<Schema extends { readonly properties?: unknown }>(schema: Schema): Schema {
  return { ...schema, properties: { ...(schema.properties as object), dry_run: dryRun } };
}
