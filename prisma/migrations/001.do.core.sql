-- Keys and ids are COLLATE "C": they sort by their bytes, the same on every server and in every locale.

-- Every commit rewrites this row. Free space on its page keeps the updates off the index.
CREATE TABLE log_head (
  id       integer PRIMARY KEY,
  size     bigint NOT NULL,
  frontier bytea NOT NULL,
  at       timestamptz(3) NOT NULL,
  contract text
) WITH (
  fillfactor = 10,
  autovacuum_vacuum_scale_factor = 0,
  autovacuum_vacuum_threshold = 1000,
  -- Truncating would take a lock that stalls every writer.
  vacuum_truncate = false
);
INSERT INTO log_head (id, size, frontier, at, contract) VALUES (1, 0, '', 'epoch', NULL);

CREATE TABLE log_entries (
  position bigint PRIMARY KEY,
  decision uuid,
  leaf     text NOT NULL,
  hashes   bytea NOT NULL
);
CREATE INDEX log_entries_decision_idx ON log_entries (decision);

CREATE TABLE denials (
  position     bigint NOT NULL,
  ordinal      smallint NOT NULL,
  decision     uuid NOT NULL,
  at           timestamptz(3) NOT NULL,
  actor        text COLLATE "C" NOT NULL,
  agent        text COLLATE "C",
  action       text COLLATE "C",
  stage        text NOT NULL,
  rule         text COLLATE "C" NOT NULL,
  field        text,
  effect       text NOT NULL,
  value_hash   text COLLATE "C",
  value_masked text,
  contract     text NOT NULL,
  trace_id     text,
  dry_run      boolean NOT NULL,
  PRIMARY KEY (position, ordinal)
);
CREATE INDEX denials_at_position_idx ON denials (at, position);
CREATE INDEX denials_actor_position_ordinal_idx ON denials (actor, position, ordinal);
CREATE INDEX denials_value_hash_position_ordinal_idx ON denials (value_hash, position, ordinal);

-- Derived from denials, outside the writer's lock: see src/audit/tallies.ts.
CREATE TABLE denial_tallies (
  series         text COLLATE "C" NOT NULL,
  at             timestamptz(3) NOT NULL,
  key            bytea NOT NULL,
  actor          text COLLATE "C",
  agent          text COLLATE "C",
  action         text COLLATE "C",
  stage          text COLLATE "C",
  rule           text COLLATE "C",
  field          text COLLATE "C",
  effect         text COLLATE "C",
  count          bigint NOT NULL,
  first_position bigint NOT NULL,
  last_position  bigint NOT NULL,
  PRIMARY KEY (series, at, key)
) WITH (fillfactor = 90);
CREATE INDEX denial_tallies_actor_series_at_idx ON denial_tallies (actor, series, at);

CREATE TABLE tally_cursor (
  id       integer PRIMARY KEY,
  position bigint NOT NULL
);
INSERT INTO tally_cursor (id, position) VALUES (1, 0);

CREATE TABLE records (
  entity  text COLLATE "C" NOT NULL,
  id      text COLLATE "C" NOT NULL,
  version integer NOT NULL,
  data    jsonb NOT NULL,
  size    integer NOT NULL GENERATED ALWAYS AS (octet_length(data::text)) STORED,
  PRIMARY KEY (entity, id)
);

CREATE TABLE record_terms (
  term text COLLATE "C" NOT NULL,
  id   text COLLATE "C" NOT NULL,
  PRIMARY KEY (term, id)
);

CREATE TABLE changes (
  position  bigint NOT NULL,
  ordinal   smallint NOT NULL,
  decision  uuid NOT NULL,
  at        timestamptz(3) NOT NULL,
  operation text NOT NULL,
  entity    text COLLATE "C" NOT NULL,
  id        text COLLATE "C" NOT NULL,
  version   integer NOT NULL,
  data      jsonb NOT NULL,
  size      integer NOT NULL GENERATED ALWAYS AS (octet_length(data::text)) STORED,
  PRIMARY KEY (position, ordinal)
);
CREATE INDEX changes_entity_id_position_idx ON changes (entity, id, position);

CREATE TABLE totals (
  key    text COLLATE "C" PRIMARY KEY,
  amount numeric NOT NULL
) WITH (
  fillfactor = 70,
  autovacuum_vacuum_scale_factor = 0.02,
  autovacuum_vacuum_threshold = 1000,
  vacuum_truncate = false
);

CREATE TABLE meter_readings (
  meter text COLLATE "C" NOT NULL,
  at    timestamptz(3) NOT NULL,
  total numeric NOT NULL,
  PRIMARY KEY (meter, at)
);

CREATE TABLE freezes (
  id       text COLLATE "C" PRIMARY KEY,
  actor    text,
  agent    text,
  at       timestamptz(3) NOT NULL,
  decision uuid NOT NULL,
  rule     text,
  by       text
);

CREATE TABLE held (
  id         uuid PRIMARY KEY,
  subject    text COLLATE "C" NOT NULL,
  user_name  text COLLATE "C" NOT NULL,
  approvers  text[],
  expires_at timestamptz(3) NOT NULL,
  sealed     text NOT NULL
);
CREATE INDEX held_user_name_idx ON held (user_name);
CREATE INDEX held_expires_at_idx ON held (expires_at);

CREATE TABLE conversations (
  id          uuid PRIMARY KEY,
  handle_hash text COLLATE "C" NOT NULL,
  opener      text COLLATE "C" NOT NULL,
  user_name   text COLLATE "C" NOT NULL,
  agent       text COLLATE "C",
  pins        jsonb NOT NULL,
  opened_at   timestamptz(3) NOT NULL,
  expires_at  timestamptz(3) NOT NULL,
  sweep_at    timestamptz(3) NOT NULL,
  tainted     boolean NOT NULL,
  messages    integer NOT NULL,
  characters  integer NOT NULL,
  sealed      text
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX conversations_handle_hash_key ON conversations (handle_hash);
CREATE INDEX conversations_sweep_at_idx ON conversations (sweep_at);

CREATE TABLE conversation_messages (
  conversation uuid NOT NULL,
  ordinal      integer NOT NULL,
  at           timestamptz(3) NOT NULL,
  log_size     bigint NOT NULL,
  source       text NOT NULL,
  characters   integer NOT NULL,
  flags        jsonb NOT NULL DEFAULT '[]',
  post_key     text COLLATE "C",
  post_payload text COLLATE "C",
  sealed       text,
  PRIMARY KEY (conversation, ordinal)
);

CREATE TABLE conversation_entries (
  conversation uuid NOT NULL,
  position     bigint NOT NULL,
  PRIMARY KEY (conversation, position)
);

CREATE TABLE document_chunks (
  id         text COLLATE "C" PRIMARY KEY,
  likeness   text COLLATE "C" NOT NULL,
  reference  text,
  score      double precision NOT NULL,
  reason     text,
  state      text NOT NULL,
  changed_by text,
  changed_at timestamptz(3) NOT NULL
);
CREATE INDEX document_chunks_likeness_idx ON document_chunks (likeness);
CREATE INDEX document_chunks_state_id_idx ON document_chunks (state, id);

CREATE TABLE calls (
  id            uuid PRIMARY KEY,
  decision      uuid NOT NULL,
  contract      text NOT NULL,
  operation     text NOT NULL,
  state         text NOT NULL,
  cause         text,
  attempts      integer NOT NULL,
  attempts_left integer NOT NULL,
  job           bigint,
  due_at        timestamptz(3) NOT NULL,
  doubted_at    timestamptz(3),
  at            timestamptz(3) NOT NULL,
  args          text,
  response      text
);
CREATE INDEX calls_state_decision_idx ON calls (state, decision);

CREATE TABLE webhook_cursors (
  endpoint   text PRIMARY KEY,
  position   bigint NOT NULL,
  failures   integer NOT NULL,
  holder     uuid,
  busy_until timestamptz(3) NOT NULL,
  gone       text
);

CREATE TABLE idempotency_keys (
  key        text COLLATE "C" PRIMARY KEY,
  payload    text COLLATE "C" NOT NULL,
  decision   uuid NOT NULL,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX idempotency_keys_expires_at_idx ON idempotency_keys (expires_at);

CREATE TABLE contracts (
  id         text PRIMARY KEY,
  files      jsonb NOT NULL,
  created_at timestamptz(3) NOT NULL
);

-- Where the log's contract entries are.
CREATE TABLE activations (
  position      bigint PRIMARY KEY,
  how           text NOT NULL,
  dropped_draws jsonb NOT NULL
);

CREATE TABLE keys (
  purpose text NOT NULL,
  version integer NOT NULL,
  wrapped bytea NOT NULL,
  PRIMARY KEY (purpose, version)
);

-- History is only added to. An insert fires none of these triggers.
CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE 'The audit log is append-only: this % of % is refused.', TG_OP, TG_TABLE_NAME;
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON log_entries EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON denials EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON changes EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON contracts EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON activations EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON log_head EXECUTE FUNCTION refuse_rewrite();
CREATE TRIGGER only_grows AFTER UPDATE ON log_head FOR EACH ROW
  WHEN (NEW.id <> OLD.id OR NEW.size < OLD.size OR NEW.size = OLD.size AND NEW.frontier <> OLD.frontier)
  EXECUTE FUNCTION refuse_rewrite();
