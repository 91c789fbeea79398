import { randomInt } from 'node:crypto';
import { expect } from 'vitest';
import { contractWith, windowMaxima } from './contract.js';
import type { Replica, Rig } from './rig.js';
import { keyPrefix, type Traffic } from './traffic.js';

/** Resolves at the fault's end. That of a killed replica is when its new process listens. */
type Fault = (rig: Rig, traffic: Traffic) => Promise<void>;

const patiently = { timeout: 30_000, interval: 50 };
const cutsPerFault = 3;
/** Sync ends a statement's messages, and the simple query COMMIT follows it. */
const syncMessage = Buffer.from('S\0\0\0\x04', 'latin1');

const anyOf = (rig: Rig) => rig.replicas[randomInt(rig.replicas.length)];
const nextCommitOfAWrite = ({ proxy }: Replica) => proxy.catch(keyPrefix, 'COMMIT');
const othersWrite = (rig: Rig, traffic: Traffic, victim: Replica) =>
  Promise.all(rig.replicas.filter((each) => each !== victim).map((each) => traffic.writeThrough(each)));

async function untilItHoldsTheLock(rig: Rig, { name }: Replica) {
  const holders = () =>
    rig.sql(`SELECT application_name AS name FROM pg_stat_activity, log_head
             WHERE backend_xid = log_head.xmax AND wait_event = 'ClientRead'`);
  await expect.poll(holders, patiently).toEqual([{ name }]);
}

let publications = 0;

export const faults: Record<string, Fault> = {
  async 'kill -9 of one replica, whose commit is unanswered'(rig, traffic) {
    const victim = anyOf(rig);
    const caught = await nextCommitOfAWrite(victim);
    await caught.swallowAnswer('COMMIT');
    await victim.kill();
    caught.cut();
    await othersWrite(rig, traffic, victim);
    await victim.start();
  },

  async 'kill -9 of all replicas'(rig) {
    (await nextCommitOfAWrite(anyOf(rig))).pass();
    await Promise.all(rig.replicas.map((replica) => replica.kill()));
    await Promise.all(rig.replicas.map((replica) => replica.start()));
  },

  async 'kill -9 of the database'(rig) {
    (await nextCommitOfAWrite(anyOf(rig))).pass();
    rig.killDatabase();
    await expect(rig.sql('SELECT')).rejects.toThrow();
  },

  async 'a replica stopped while it holds the lock'(rig, traffic) {
    const victim = anyOf(rig);
    const caught = await victim.proxy.catch('BEGIN', 'lock');
    victim.signal('SIGSTOP');
    caught.pass();
    await untilItHoldsTheLock(rig, victim);
    await othersWrite(rig, traffic, victim);
    victim.signal('SIGCONT');
  },

  async 'a connection silent in the middle of a statement'(rig, traffic) {
    const victim = anyOf(rig);
    const caught = await nextCommitOfAWrite(victim);
    caught.deliver(caught.packet.subarray(0, caught.packet.lastIndexOf(syncMessage)));
    try {
      await untilItHoldsTheLock(rig, victim);
      let wentOn = false;
      void othersWrite(rig, traffic, victim).then(() => (wentOn = true));
      await expect.poll(() => wentOn, patiently).toBe(true);
    } finally {
      caught.cut();
    }
  },

  async 'connections cut just before COMMIT'(rig) {
    for (let count = 0; count < cutsPerFault; count++) {
      const victim = anyOf(rig);
      const caught = await nextCommitOfAWrite(victim);
      caught.deliver(caught.packet.subarray(0, caught.packet.lastIndexOf(syncMessage) + syncMessage.length));
      await untilItHoldsTheLock(rig, victim);
      caught.cut();
    }
  },

  async 'connections cut just after COMMIT'(rig) {
    for (let count = 0; count < cutsPerFault; count++) {
      const caught = await nextCommitOfAWrite(anyOf(rig));
      await caught.swallowAnswer('COMMIT');
      caught.cut();
    }
  },

  async 'a contract published in mid-flight'(rig) {
    const activeContract = () => rig.sql('SELECT contract_id AS contract FROM log_head');
    const before = await activeContract();
    const text = contractWith(windowMaxima[++publications % windowMaxima.length]);
    const response = await fetch(`${anyOf(rig).url}/v1/contracts`, {
      method: 'POST',
      headers: { authorization: `Bearer ${rig.person('operator')}`, 'content-type': 'application/json' },
      body: JSON.stringify({ files: [{ path: 'contract.yaml', text }] }),
    });
    expect(response.ok, await response.text()).toBe(true);
    expect(await activeContract()).not.toEqual(before);
  },

  async "the database's clock set back an hour"(rig, traffic) {
    await rig.setClockLag('1 hour');
    const timeOfLog = async () => {
      await Promise.all(rig.replicas.map((replica) => traffic.writeThrough(replica)));
      return rig.sql('SELECT at FROM log_head');
    };
    const stoodAt = await timeOfLog();
    const count = traffic.acknowledged.length;
    await expect.poll(() => traffic.acknowledged.length, patiently).toBeGreaterThan(count + 100);
    expect(await timeOfLog()).toEqual(stoodAt);
    await rig.setClockLag('0');
  },

  async 'the key server down, as its key changes'({ issuer }, traffic) {
    const refusals = () => traffic.setbacks.get('identity_provider_unavailable') ?? 0;
    const before = refusals();
    issuer.state.down = true;
    issuer.rotate();
    traffic.renewTokens();
    await expect.poll(refusals, patiently).toBeGreaterThan(before + 20);
    issuer.state.down = false;
  },
};
