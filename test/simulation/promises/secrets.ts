import { promise, type Stage } from './stage.js';

/** Looks for each sensitive value, also regrouped or encoded, in all that agents were told, the logs and every table. */
export async function checkSecrets({ service, secrets, toldToAgents }: Stage) {
  const tables = await service.sql<{ name: string }>(
    `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
     WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  const places = new Map([
    ["an agent's answer", toldToAgents.join()],
    ["the service's log", service.logs()],
  ]);
  for (const { name } of tables) {
    const rows = await service.sql(`SELECT * FROM ${name}`);
    const cells = rows.flatMap((row) => Object.values(row));
    places.set(
      name,
      cells.map((cell) => (Buffer.isBuffer(cell) ? cell.toString('latin1') : JSON.stringify(cell))).join(),
    );
  }
  for (const [place, text] of places) {
    const joined = text.replaceAll(' ', '');
    const found = secrets.find((secret) => joined.includes(secret) || joined.includes(btoa(secret)));
    promise('no sensitive value is in the clear', found === undefined, { place, found });
  }
}
