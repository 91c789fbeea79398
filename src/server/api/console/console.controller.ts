import { randomBytes } from 'node:crypto';
import { Controller, Get, Headers, Param, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { cacheForever } from '../../platform/http/problem-filter.js';
import { Public } from '../../platform/http/access.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { readBundle, type Bundle } from './bundle.js';
import { SignIn } from './sign-in.js';

const nonceBytes = 16;

/** The console's files hold no data: all that it shows comes from the API, with the person's token. */
@ApiExcludeController()
@Controller('console')
@Public()
export class ConsoleController {
  #bundle: Bundle | undefined;

  constructor(private readonly signIn: SignIn) {}

  @Get(['', '*'])
  async page(@Res() reply: FastifyReply): Promise<void> {
    const [{ page }, tokenOrigin] = await Promise.all([this.bundle(), this.signIn.tokenOrigin()]);
    const nonce = randomBytes(nonceBytes).toString('base64');
    void reply
      .headers(pageHeaders(nonce, tokenOrigin))
      .type('text/html; charset=utf-8')
      .send(page.replace('{nonce}', nonce));
  }

  @Get('assets/:name')
  async asset(
    @Param('name') name: string,
    @Headers('accept-encoding') encodings: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const asset = (await this.bundle()).assets.get(name);
    if (!asset) throw new ServiceError('not_found', 'This version of the console has no such file.');
    void reply.headers({ 'cache-control': cacheForever, vary: 'accept-encoding' }).type(asset.mediaType);
    if (/\bgzip\b(?!;\s*q=0(?![.\d]*[1-9]))/.test(encodings ?? '')) {
      void reply.header('content-encoding', 'gzip').send(asset.gzipped);
    } else void reply.send(asset.bytes);
  }

  private async bundle(): Promise<Bundle> {
    return (this.#bundle ??= await readBundle());
  }
}

/** `tokenOrigin` is where the page exchanges a sign-in code for a token. */
function pageHeaders(styleNonce: string, tokenOrigin = ''): Record<string, string> {
  return {
    'content-security-policy': [
      "default-src 'none'",
      "script-src 'self'",
      `style-src 'self' 'nonce-${styleNonce}'`,
      "img-src 'self' data:",
      "font-src 'self'",
      `connect-src 'self' ${tokenOrigin}`.trim(),
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
      "require-trusted-types-for 'script'",
    ].join('; '),
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
  };
}
