export { CountersignError } from '../core/error.js';
export {
  fence,
  fenceDecision,
  fenceFields,
  fenceNotice,
  fenceRecord,
  fenceValue,
} from '../core/fence/fence.js';
export type { Origin, Origins, PlainParts } from '../core/fence/fence.js';
export type { Activity, ActivitySpan, ActivityTotals, UndoResult, UndoTarget } from './activity.js';
export type * from './answers.js';
export { RequestError, type ClientOptions } from './api-client.js';
export * from './client.js';
export type { Conversation, Flag, Message, Screened } from './conversation.js';
export type { ChangedDecision, ReplayOptions, ReplayProgress, ReplayReport } from './replay.js';
export { agentTools, type AgentTool } from './tools.js';
export type { Erasure, ErasureTarget } from './erasure.js';
