import { expect, it } from 'vitest';
import { createLogger } from '../../../../src/server/platform/telemetry/logger.js';

it('logs an error by name, code and frames, however it is passed', () => {
  const lines: string[] = [];
  const logger = createLogger('info', { write: (line) => lines.push(line) });
  const error = Object.assign(new TypeError('bad\n    at hunter2', { cause: new Error('hunter2') }), {
    code: '23505',
    detail: 'Key (id)=(hunter2) already exists.',
  });
  logger.error(error);
  logger.error({ err: error });
  logger.error({ error }, 'failed');

  expect(lines).toHaveLength(3);
  for (const line of lines) {
    expect(JSON.parse(line)).toMatchObject({ level: 'error' });
    expect(line).toMatch(/"name":"TypeError","code":"23505","frames":\["at [^"]*logger\.test\.ts/);
    expect(line).not.toContain('hunter2');
  }
});
