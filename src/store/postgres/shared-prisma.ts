/**
 * A Prisma client takes over a megabyte and is slow to make, so tenants borrow one for each operation. It serves
 * nobody else meanwhile, since Prisma merges the lookups that one client is given together.
 */
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { PrismaClient } from '../generated/client.js';

/** Prisma always names a schema. This name is taken out again, which leaves the choice to the connection's search path. */
const placeholder = 'the search path';

type Operation = (...args: unknown[]) => Promise<unknown>;
type Operations = Record<string, Operation>;

/** What Prisma takes for a pool, and for a connection of it. It sends everything to `connection`. */
class Borrower {
  connection: pg.PoolClient | undefined;
  readonly prisma: PrismaClient;

  constructor() {
    const query = (config: pg.QueryConfig): unknown =>
      this.connection?.query({ ...config, text: config.text.replaceAll(`"${placeholder}".`, '') });
    const connect = (): unknown =>
      Promise.resolve(Object.assign(new pg.Pool(), { query, release: () => undefined }));
    const pool = Object.assign(new pg.Pool(), { query, connect });
    this.prisma = new PrismaClient({ adapter: new PrismaPg(pool, { schema: placeholder }) });
  }
}

export class SharedPrisma {
  /** There are never more than there are connections. */
  readonly #idle: Borrower[] = [];

  /** Has the models' operations and the raw queries, which run at once and resolve as plain promises. */
  on(pool: pg.Pool): PrismaClient {
    const method =
      (owner: (prisma: PrismaClient) => unknown, name: string): Operation =>
      (...args) =>
        this.#run(pool, (prisma) => (owner(prisma) as Operations)[name]?.(...args));
    const model = (name: string): object =>
      new Proxy(
        {},
        { get: (_, operation: string) => method((prisma) => Reflect.get(prisma, name), operation) },
      );
    return new Proxy({} as PrismaClient, {
      get: (_, name: string) => (name.startsWith('$') ? method((prisma) => prisma, name) : model(name)),
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#idle.map(({ prisma }) => prisma.$disconnect()));
  }

  async #run(pool: pg.Pool, operate: (prisma: PrismaClient) => unknown): Promise<unknown> {
    const connection = await pool.connect();
    const borrower = this.#idle.pop() ?? new Borrower();
    borrower.connection = connection;
    try {
      const result = await operate(borrower.prisma);
      connection.release();
      return result;
    } catch (error) {
      connection.release(true);
      throw error;
    } finally {
      borrower.connection = undefined;
      this.#idle.push(borrower);
    }
  }
}
