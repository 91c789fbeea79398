-- Every schema has the same tables. These two hold rows only in the home tenant's.
CREATE TABLE tenants (
  id text PRIMARY KEY,
  name text NOT NULL,
  created_at timestamptz(3) NOT NULL,
  used_at timestamptz(3) NOT NULL,
  removed_at timestamptz(3),
  prepared text,
  offered bigint NOT NULL,
  behind boolean NOT NULL
);
CREATE UNIQUE INDEX tenants_name_key ON tenants (name);
CREATE INDEX tenants_offered_idx ON tenants (offered);

CREATE TABLE tenant_wakeups (
  tenant text NOT NULL,
  holder uuid NOT NULL,
  due_at timestamptz(3) NOT NULL,
  is_open boolean NOT NULL,
  PRIMARY KEY (tenant, holder)
);
CREATE INDEX tenant_wakeups_due_at_idx ON tenant_wakeups (due_at);

ALTER TABLE activations ADD restart jsonb, ADD follows bigint;
