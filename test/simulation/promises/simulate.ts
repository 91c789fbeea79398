import { startTestService } from '../../support/service.js';
import { seededRandom } from '../random.js';
import { contractText } from './contract.js';
import { checkExposure, exposureSituations } from './exposure.js';
import { startProvider } from './provider.js';
import { checkSecrets } from './secrets.js';
import { Stage } from './stage.js';
import { transfers, wallets } from './stories/approvals.js';
import { freezes, refunds, returns } from './stories/calls.js';
import { bookings, imports, payments, walks } from './stories/records.js';
import { cards, spending } from './stories/spending.js';
import { randomTerms, reviser, revisions } from './terms.js';

export const quickSeeds = [1];

const rounds = 12;
const stories = [
  spending,
  cards,
  transfers,
  wallets,
  returns,
  refunds,
  freezes,
  bookings,
  payments,
  imports,
  walks,
];
const loopholes = ['writable cap', 'resettable tally', 'another key'] as const;

export const situations = [
  ...stories.flatMap((story) => story.situations),
  ...exposureSituations,
  ...revisions,
  ...loopholes.map((loophole) => `${loophole} is refused`),
];

/** Runs one seed on a new service, and adds the situations that came up to `seen`. It rejects at the first broken promise. */
export async function simulate(seed: number, seen = new Set<string>()) {
  const terms = randomTerms(seededRandom(seed));
  const provider = await startProvider();
  try {
    const contract = `${contractText(terms, provider.origin)}\n`;
    const service = await startTestService({ contract, env: { COUNTERSIGN_EGRESS: provider.origin } });
    await play(seed, new Stage(service, provider, terms, (situation) => seen.add(situation))).finally(
      service.close,
    );
  } catch (error) {
    error.message = `SIMULATION_SEED=${seed}: ${error.message}`;
    throw error;
  } finally {
    await provider.close();
  }
}

async function play(seed: number, stage: Stage) {
  // Each story has its own stream, so how a race came out in one does not change the choices of another.
  const streamOf = (at: number) => seededRandom(seed * 100 + at);
  const steps = await Promise.all(stories.map((story, at) => story.begin(stage, streamOf(at))));
  const random = streamOf(stories.length);
  const [revise, nextLoophole] = [reviser(random), random.deck(loopholes)];

  async function publish() {
    const { terms, situations: changes } = revise(stage.terms);
    if (!(await stage.publish(terms))) changes.forEach(stage.saw);
  }

  for (let round = 0; round < rounds; round++) {
    const loophole = nextLoophole();
    if (await stage.publish({ ...stage.terms, loophole })) stage.saw(`${loophole} is refused`);
    // A loophole that was let in stays open for the whole round.
    const publishing = round === 0 || stage.terms.loophole ? [] : [publish()];
    const results = await Promise.allSettled([...steps.map((step) => step(round)), ...publishing]);
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }
  checkExposure(stage);
  await checkSecrets(stage);
}
