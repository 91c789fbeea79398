-- What a change of contract does to each record, worked out ahead of it: see src/store/migration/README.md.
-- `source` is the entity's earlier name. A record that changes entity has a row under each name.
CREATE TABLE staged_records (
  migration text COLLATE "C" NOT NULL,
  entity    text COLLATE "C" NOT NULL,
  id        text COLLATE "C" NOT NULL,
  source    text COLLATE "C" NOT NULL,
  leaves    boolean NOT NULL,
  version   integer,
  data      jsonb,
  baseline  text,
  old_terms text[],
  new_terms text[],
  PRIMARY KEY (migration, entity, id, source)
);
CREATE INDEX staged_records_old_terms_idx ON staged_records USING gin (old_terms);
CREATE INDEX staged_records_new_terms_idx ON staged_records USING gin (new_terms);
