-- A replica of 0.1.0 that is still running names this column before every decision, so it now answers 503.
-- Moving the tables does not stop one whose search path leads to their new schema.
ALTER TABLE log_head RENAME contract TO contract_id;
