export const originsSchema = {
  type: 'object',
  additionalProperties: { type: 'string', enum: ['agent', 'outside'] },
  description: 'The fields that hold untrusted text, with its origin. Fence them before a model reads them.',
};
