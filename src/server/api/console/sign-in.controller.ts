import { Body, Controller, Get, HttpCode, Post } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { Public } from '../../platform/http/access.js';
import { isJsonObject, type Json } from '../../../core/values/json.js';
import { ServiceError } from '../../platform/errors/service-error.js';
import { linkLifetimeMinutes } from './one-time-link.js';
import type { SignInMethod } from './sign-in-method.js';
import { SignIn } from './sign-in.js';

@ApiExcludeController()
@Controller('console/sign-in')
@Public()
export class SignInController {
  constructor(private readonly signIn: SignIn) {}

  @Get()
  method(): Promise<SignInMethod> {
    return this.signIn.method();
  }

  /** It signs nothing: the token is one that the holder of the local key left to be collected. */
  @Post()
  @HttpCode(200)
  async redeem(@Body() body: unknown): Promise<{ token: string }> {
    const json = body as Json | undefined;
    const link = isJsonObject(json) ? json.link : undefined;
    const token = typeof link === 'string' ? await this.signIn.redeem(link) : undefined;
    if (token !== undefined) return { token };
    const detail = `This link no longer works. A link works once, within ${linkLifetimeMinutes} minutes.`;
    throw new ServiceError('invalid_link', detail);
  }
}
