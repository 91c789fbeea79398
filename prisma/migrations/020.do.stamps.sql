-- Tells a replica which of the things that it has cached the others have left alone: see src/store/writer/state-cache.ts.
ALTER TABLE log_head ADD COLUMN stamps jsonb;
