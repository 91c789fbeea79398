-- An application's database, as it was before Countersign.
CREATE TABLE invoices (
  id serial PRIMARY KEY,
  customer_email text NOT NULL,
  total numeric(12, 2) NOT NULL,
  internal_note text
);
CREATE INDEX ON invoices (customer_email);
COMMENT ON COLUMN invoices.total IS 'What the customer paid.';

CREATE TABLE refunds (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  invoice_id integer NOT NULL REFERENCES invoices,
  amount numeric(12, 2) NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON refunds (invoice_id);

INSERT INTO invoices (customer_email, total) VALUES ('alice@example.com', 100), ('bob@example.com', 250);
