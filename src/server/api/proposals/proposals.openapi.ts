import { originsSchema } from '../../platform/http/origins.openapi.js';
import type { ApiResponseSchemaHost } from '@nestjs/swagger';
import { effects, outcomes, stages } from '../../../core/decision/decision.js';
import { callStates } from '../../../core/log/leaf.js';

type Schema = ApiResponseSchemaHost['schema'];

const text = { type: 'string' };

export const proposalSchema: Schema = {
  type: 'object',
  required: ['action'],
  additionalProperties: false,
  properties: {
    action: { ...text, example: 'payment.create' },
    id: {
      ...text,
      nullable: true,
      description: 'The target of an update or delete; on create, a key of your own (not for agents).',
    },
    input: {
      type: 'object',
      nullable: true,
      additionalProperties: true,
      example: { quote: 'q1', amount: '60.00' },
    },
    unset: {
      type: 'array',
      nullable: true,
      items: text,
      description: 'Optional fields that an update clears.',
    },
    dry_run: { type: 'boolean', nullable: true, description: 'Decide and log, but write nothing.' },
  },
};

export const findingSchema: Schema = {
  type: 'object',
  required: ['stage', 'rule', 'field', 'effect', 'message'],
  properties: {
    stage: { ...text, enum: [...stages] },
    rule: text,
    field: { ...text, nullable: true },
    effect: { ...text, enum: [...effects] },
    message: text,
  },
};

export const awaitingSchema: Schema = {
  type: 'array',
  description: 'The rules that still hold it. Each needs one of its approvers.',
  items: {
    type: 'object',
    required: ['rule', 'message', 'approvers'],
    properties: { rule: text, message: text, approvers: { type: 'array', items: text } },
  },
};

export const callStatusSchema: Schema = {
  type: 'object',
  required: ['id', 'operation', 'state'],
  properties: {
    id: { ...text, format: 'uuid', description: 'Also its idempotency key.' },
    operation: text,
    state: { ...text, enum: [...callStates] },
    response: {
      type: 'object',
      additionalProperties: true,
      description:
        'The fields that the contract names. One that is withheld, whatever its type, is the text `[sensitive]`.',
    },
    untrusted: {
      type: 'object',
      additionalProperties: text,
      description: 'The origin of each untrusted field of the response.',
    },
  },
};

export const decisionSchema: Schema = {
  type: 'object',
  required: ['id', 'outcome', 'action', 'at', 'contract', 'findings', 'records'],
  properties: {
    id: { ...text, format: 'uuid' },
    outcome: { ...text, enum: [...outcomes] },
    action: { ...text, nullable: true },
    at: { ...text, format: 'date-time' },
    contract: text,
    dry_run: { type: 'boolean' },
    expires_at: { ...text, format: 'date-time', description: 'While it is pending.' },
    awaiting: awaitingSchema,
    reason: { ...text, description: 'Why an approver rejected it, or the same proposal before it.' },
    freeze: {
      type: 'object',
      description: 'The freeze that a person made or lifted.',
      required: ['id', 'actor', 'agent'],
      properties: { id: text, actor: { ...text, nullable: true }, agent: { ...text, nullable: true } },
    },
    findings: { type: 'array', items: findingSchema },
    calls: { type: 'array', items: callStatusSchema },
    would_call: {
      type: 'array',
      items: text,
      description: 'Of an allowed dry run: the operation of each call.',
    },
    findings_omitted: { type: 'integer' },
    records: {
      type: 'array',
      description: 'The written records that this token may read.',
      items: {
        type: 'object',
        required: ['entity', 'id', 'version', 'data'],
        properties: {
          entity: text,
          id: text,
          version: { type: 'integer' },
          data: { type: 'object', additionalProperties: true },
          untrusted: originsSchema,
        },
      },
    },
  },
};

export const offeredActionSchema: Schema = {
  type: 'object',
  required: ['action', 'description', 'id', 'input_schema', 'unset'],
  properties: {
    action: text,
    description: text,
    id: { ...text, enum: ['required', 'optional', 'never'] },
    input_schema: { type: 'object', additionalProperties: true },
    unset: { type: 'array', items: text },
  },
};

export function pageSchema(item: Schema): Schema {
  return {
    type: 'object',
    required: ['items', 'next_cursor'],
    properties: { items: { type: 'array', items: item }, next_cursor: { ...text, nullable: true } },
  };
}
