-- What a call gave back, where that may be large. It is written outside the log's lock, and erased after a day.
CREATE TABLE call_results (
  call uuid PRIMARY KEY,
  succeeded boolean NOT NULL,
  sealed text NOT NULL,
  at timestamptz(3) NOT NULL
);
-- Ciphertext does not compress.
ALTER TABLE call_results ALTER COLUMN sealed SET STORAGE EXTERNAL;
CREATE INDEX call_results_at_idx ON call_results (at);
