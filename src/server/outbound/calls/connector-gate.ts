import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import type { ConnectorOperation } from '../../../core/contract/connector.js';
import type { Values } from '../../../core/values/value.js';
import { CurrentTenant } from '../../platform/current-tenant.js';
import { ConnectorClient } from '../connectors/connector-client.js';
import type { Delivery } from '../connectors/delivery.js';
import { CallTiming } from './call-timing.js';
import { Outages, type Outage } from './outage.js';

const connectorDown: Delivery = { kind: 'not_sent', cause: 'connector_down' };

/** A fact or a read that waits to hear whether its connector is back. */
interface Waiter {
  readonly caller: unknown;
  readonly send: () => Promise<Delivery>;
  readonly settle: (delivery: Delivery | Promise<Delivery>) => void;
}

/** The facts and reads of a connector that is down. */
interface Line {
  readonly waiting: Set<Waiter>;
  /** Set until the next trial may start. */
  pause?: NodeJS.Timeout;
  /** Those that have come since the last trial began. */
  next: Waiter[];
  lastCaller?: unknown;
}

/** Every request to a connector passes here, so that calls, reads and facts all tell whether it is down, and all spare it. */
@Injectable()
export class ConnectorGate extends EventEmitter<{ back: [connector: string] }> {
  readonly #lines = new Map<string, Line>();

  constructor(
    private readonly client: ConnectorClient,
    private readonly outages: Outages,
    private readonly tenant: CurrentTenant,
    private readonly timing: CallTiming,
  ) {
    super();
  }

  outageOf(connector: string): Outage {
    return this.outages.of(this.tenant.guest?.listed.id, connector);
  }

  /** For a call that its lane has given a place. Never rejects. */
  async send(operation: ConnectorOperation, args: Values, idempotencyKey?: string): Promise<Delivery> {
    const { name } = operation.connector;
    const delivery = await this.client.send(operation, args, idempotencyKey);
    const wasDown = this.outageOf(name).isOn;
    this.outageOf(name).record(delivery);
    if (wasDown && !this.outageOf(name).isOn) this.#release(name);
    return delivery;
  }

  /**
   * For a fact or a read, which somebody waits for. While the connector is down, one of those that wait is sent as a
   * trial, and the others share its fate. So none fails unless the connector has been tried since it came.
   */
  ask(operation: ConnectorOperation, args: Values, caller: unknown, key?: string): Promise<Delivery> {
    const { name } = operation.connector;
    if (!this.outageOf(name).isOn) return this.send(operation, args, key);
    const line: Line = this.#lines.get(name) ?? { waiting: new Set(), next: [] };
    this.#lines.set(name, line);
    return new Promise((settle) => {
      const waiter = { caller, send: () => this.send(operation, args, key), settle };
      line.waiting.add(waiter);
      line.next.push(waiter);
      if (!line.pause) this.#try(name, line);
    });
  }

  #try(connector: string, line: Line): void {
    const group = line.next.splice(0);
    // It may be one caller's input that the connector cannot answer, so no caller makes every trial.
    const trial = group.find(({ caller }) => caller !== line.lastCaller) ?? group[0];
    line.pause = trial && setTimeout(this.#try.bind(this, connector, line), this.timing.firstRetryMs / 2);
    if (!trial) return;
    line.lastCaller = trial.caller;
    line.waiting.delete(trial);
    void trial.send().then((delivery) => {
      trial.settle(delivery);
      if (!this.outageOf(connector).isOn) this.#release(connector);
      for (const waiter of group) if (line.waiting.delete(waiter)) waiter.settle(connectorDown);
    });
  }

  #release(connector: string): void {
    const line = this.#lines.get(connector);
    this.#lines.delete(connector);
    clearTimeout(line?.pause);
    for (const waiter of line?.waiting ?? []) waiter.settle(waiter.send());
    line?.waiting.clear();
    this.emit('back', connector);
  }
}
