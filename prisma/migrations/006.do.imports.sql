-- What the last import said of each record, as sealed digests. `key` is `<entity>/<id>`.
CREATE TABLE import_baselines (
  key    text COLLATE "C" PRIMARY KEY,
  sealed text NOT NULL
);

-- A dry run of a file, while it lasts. A crash or a failover empties both tables together, which ends it.
CREATE UNLOGGED TABLE import_rehearsals (
  id         uuid PRIMARY KEY,
  subject    text COLLATE "C" NOT NULL,
  expires_at timestamptz(3) NOT NULL
);

CREATE UNLOGGED TABLE import_rehearsal_values (
  rehearsal uuid,
  key       text COLLATE "C",
  sealed    text NOT NULL,
  PRIMARY KEY (rehearsal, key)
);
