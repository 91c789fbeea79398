import { Injectable } from '@nestjs/common';
import type { ConnectorOperation } from '../contract/connector.js';
import type { Values } from '../expression/value.js';
import type { Delivery } from './delivery.js';

@Injectable()
export class ConnectorClient {
  /** Never rejects. */
  send(_operation: ConnectorOperation, _args: Values, _idempotencyKey?: string): Promise<Delivery> {
    return Promise.resolve({ kind: 'refused', cause: 'egress' });
  }
}
