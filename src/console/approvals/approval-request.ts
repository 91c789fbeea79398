import type { Received } from '../api/api.js';
import type {
  ShownWrite,
  ApprovalRequest as SentRequest,
} from '../../server/api/approvals/approvals.schemas.js';

export type ApprovalRequest = Received<SentRequest>;

export type HeldWrite = Received<ShownWrite>;

/** A field may be named like something that every object inherits, such as `constructor`. */
export function fieldOf<Member>(
  fields: Readonly<Record<string, Member>> | null | undefined,
  name: string,
): Member | undefined {
  return fields && Object.hasOwn(fields, name) ? fields[name] : undefined;
}
