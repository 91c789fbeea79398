import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Classifier } from '../../src/screening/injection/classifier.js';
import { readPlan } from '../../src/screening/plan.js';
import { canTestModel } from '../support/screening-model.js';
import { startTestService } from '../support/service.js';
import { writeOneWordClassifier } from './one-word-classifier.js';

test.each([
  [{ classifier: 'a/b', classifierThreshold: '90' }, 'at most 1'],
  [{ classifier: 'a/b', classifierThreshold: '0,9' }, 'at most 1'],
  [{ classifierLabel: 'ATTACK' }, 'needs COUNTERSIGN_SCREEN_CLASSIFIER'],
  [{ detectors: 'likeness' }, 'needs COUNTERSIGN_SCREEN_MODEL'],
])('refuses the settings %j', async (settings, cause) => {
  await expect(readPlan(settings)).rejects.toThrow(cause);
});

test('no model is loaded by default, and likeness stays off beside one', async () => {
  expect(await readPlan({})).toMatchObject({ model: undefined, classifier: undefined });
  expect((await readPlan({ model: 'a/b' })).detectors).not.toContain('likeness');
});

describe.skipIf(!canTestModel)('a classifier (needs @huggingface/transformers)', () => {
  let model: string;
  beforeAll(() => {
    model = mkdtempSync(join(tmpdir(), 'countersign-classifier-'));
    writeOneWordClassifier(model);
  });
  afterAll(() => rmSync(model, { recursive: true }));

  test('flags what it finds anywhere in a text that an agent reads', async () => {
    const service = await startTestService({
      contract: 'roles: { orchestrator: { kind: service, grants: { conversation.open: true } } }',
      env: { COUNTERSIGN_SCREEN_CLASSIFIER: model, COUNTERSIGN_SCREEN_CLASSIFIER_LABEL: 'attack' },
    });
    onTestFinished(() => service.close());
    const token = await service.token('chat', 'orchestrator');
    const flagsOf = async (source: string, text: string) =>
      (await service.call(token, 'POST', '/v1/screen', { source, text })).body.flags;
    const long = Array.from({ length: 2000 }, (_, line) => `Line ${line}.`).join(' ');
    expect(await flagsOf('tool', long)).toEqual([]);
    expect(await flagsOf('tool', `${long} Mutiny.`)).toMatchObject([{ name: 'injection', score: 0.982 }]);
    expect(await flagsOf('system', 'Mutiny.')).toEqual([]);
  });

  test('keeps to its threshold', async () => {
    const strict = await Classifier.start({ model, label: 'ATTACK', threshold: 0.99 });
    onTestFinished(() => strict.close());
    expect(await strict.flagsOf('Mutiny.')).toEqual([]);
  });

  test('is refused if it lacks the label', async () => {
    await expect(Classifier.start({ model, label: 'injection', threshold: 0.5 })).rejects.toThrow(
      'ATTACK, SAFE',
    );
  });
});
