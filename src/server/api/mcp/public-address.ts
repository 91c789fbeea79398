import assert from 'node:assert';
import type { AddressInfo } from 'node:net';
import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyAdapter } from '@nestjs/platform-fastify';
import { urlOf } from '../../platform/http/address.js';
import { Configuration } from '../../platform/configuration.js';
import { CurrentTenant } from '../../platform/current-tenant.js';

export const mcpPath = '/mcp';
export const metadataPath = '/.well-known/oauth-protected-resource';

/** Never taken from a request: an agent that chose the Host header would choose where approvers sign in. */
@Injectable()
export class PublicAddress {
  #origin: string | undefined;

  constructor(configuration: Configuration, host: HttpAdapterHost<FastifyAdapter>, { guest }: CurrentTenant) {
    this.#origin = guest ? guest.home.get(PublicAddress).origin : configuration.settings.publicUrl;
    if (guest) return;
    const { server } = host.httpAdapter.getInstance();
    server.once('listening', () => (this.#origin ??= urlOf(server.address() as AddressInfo)));
  }

  get origin(): string {
    assert(this.#origin, 'No request arrives before the server listens.');
    return this.#origin;
  }

  approvalUrl(decisionId: string): string {
    return `${this.origin}/console/approvals/${decisionId}`;
  }
}
