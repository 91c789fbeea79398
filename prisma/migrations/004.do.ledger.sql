-- Each activation says which stored totals and meters its contract reads: see src/core/contract/ledger/ledger.ts.
ALTER TABLE activations ADD COLUMN ledger jsonb, ALTER COLUMN dropped_draws DROP NOT NULL;

-- One contract can be activated twice with different ledgers, so its id does not tell a replica which to use.
ALTER TABLE log_head ADD COLUMN activation bigint;

-- An anchor has one total, whoever draws: "voucher.amount>order.total/o1" joins ">order.total/o1".
WITH by_drawer AS (DELETE FROM totals WHERE key NOT LIKE '>%' RETURNING key, amount)
INSERT INTO totals (key, amount)
SELECT substr(key, strpos(key, '>')), sum(amount) FROM by_drawer GROUP BY 1
ON CONFLICT (key) DO UPDATE SET amount = totals.amount + excluded.amount;
