-- The request of an allowed or held proposal, by the position of its log entry. It is erased after a time.
CREATE TABLE kept_requests (
  position bigint PRIMARY KEY,
  at timestamptz(3) NOT NULL,
  sealed text NOT NULL
);
-- Ciphertext does not compress.
ALTER TABLE kept_requests ALTER COLUMN sealed SET STORAGE EXTERNAL;
