import { z } from 'zod';
import { object, text, time } from '../../platform/schema.js';

export const tenantSchema = object({
  name: text,
  state: z
    .enum(['active', 'behind', 'removed'])
    .describe('`behind`: what it has stored does not fit the active contract, so it is not served.'),
  created_at: time,
  used_at: time.describe('When a replica last closed it after serving a request.'),
  removed_at: time.nullable(),
});
export type PresentedTenant = z.output<typeof tenantSchema>;
