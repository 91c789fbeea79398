-- A keyed hash of what was proposed. The service fills it in for the rows that are there already.
ALTER TABLE held ADD COLUMN fingerprint text COLLATE "C";

CREATE TABLE rejections (
  id          uuid PRIMARY KEY,
  user_name   text COLLATE "C" NOT NULL,
  fingerprint text COLLATE "C" NOT NULL,
  expires_at  timestamptz(3) NOT NULL,
  reason      text
);
CREATE INDEX rejections_user_name_idx ON rejections (user_name);
CREATE INDEX rejections_expires_at_idx ON rejections (expires_at);

-- An index of the hashes in the log's leaves. It adds no row to denials, so it changes no count.
CREATE TABLE refused_values (
  hash     text COLLATE "C" NOT NULL,
  position bigint NOT NULL,
  field    text,
  PRIMARY KEY (hash, position)
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON refused_values EXECUTE FUNCTION refuse_rewrite();
