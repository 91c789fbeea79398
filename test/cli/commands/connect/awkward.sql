CREATE TYPE mood AS ENUM ('no', 'true', '12', 'null', 'a: b', '#x', 'it''s', E'two\nlines', E'\u0085\u009b', '*', ' ');
CREATE TYPE blank AS ENUM ('', 'x');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN email AS varchar(120) NOT NULL;
CREATE DOMAIN work_email AS email;

CREATE TABLE kinds (
  id uuid PRIMARY KEY, small smallint NOT NULL, big bigint, price numeric(12,2) NOT NULL, whole numeric(9), huge numeric(30),
  rounded numeric(5,-2), free numeric, ratio float8, cash money, code char(3), title varchar(80), novel varchar(5000000),
  body text, flag boolean NOT NULL, day date, local timestamp, instant timestamptz, mood mood, blank blank, mail work_email,
  tags varchar(10)[], moods mood[], address inet, pair pair, doc jsonb, docs json[], blob bytea, words tsvector,
  doubled numeric GENERATED ALWAYS AS (price * 2) STORED, password_hash text, token_count int);
COMMENT ON TABLE kinds IS E'x"\nroles:\n  evil: { kind: agent, grants: { kinds.read: true } } # \x1b[31m';
COMMENT ON COLUMN kinds.small IS '12';
COMMENT ON COLUMN kinds.big IS '*alias, {a: b} # not a comment';
COMMENT ON COLUMN kinds.body IS '   ';

CREATE TABLE "OrderItem" ("Id" serial PRIMARY KEY, "UnitPrice" int, unit_price int, "unit price" int, id int, value int, "in" int,
  "Größe" int, "名前" int, "住所" int, "2fa" int, "a.b" int, """q""" int, "<<" int, "__proto__" int, constructor int, "true" int, "123" int,
  U&"line\000abreak" int);
CREATE TABLE order_item (id int PRIMARY KEY);
CREATE TABLE audit (id int PRIMARY KEY);
CREATE TABLE "user" (id int PRIMARY KEY, manager_id int REFERENCES "user", manager text, mail text UNIQUE);
CREATE TABLE "注文" (id int PRIMARY KEY, "userId" int NOT NULL REFERENCES "user", mail text REFERENCES "user" (mail));
CREATE TABLE "a.b ""c"" #d" (id text PRIMARY KEY);
CREATE TABLE "null" (id int PRIMARY KEY);
CREATE TABLE profiles (user_id int PRIMARY KEY REFERENCES "user");

CREATE TABLE orders (shop int, number int, PRIMARY KEY (shop, number));
CREATE TABLE shipments (id int PRIMARY KEY, number int NOT NULL, shop int NOT NULL, FOREIGN KEY (number, shop) REFERENCES orders (number, shop));
CREATE TABLE by_unique (code text NOT NULL UNIQUE, label text);
CREATE TABLE no_key (line text UNIQUE);
CREATE TABLE odd_key (id float8 PRIMARY KEY);
CREATE TABLE to_odd_key (id int PRIMARY KEY, odd float8 REFERENCES odd_key);

CREATE TABLE events (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE events_rest PARTITION OF events DEFAULT;
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child () INHERITS (parent);
CREATE VIEW labels AS SELECT code AS id, label FROM by_unique;
CREATE VIEW counts AS SELECT count(*) FROM orders;

CREATE SCHEMA "Billing";
CREATE TABLE "Billing".orders (id int PRIMARY KEY, buyer int REFERENCES "user");
CREATE TABLE receipts (id int PRIMARY KEY, order_id int REFERENCES "Billing".orders);

DO $$ BEGIN
  EXECUTE format('CREATE TABLE wide (id int PRIMARY KEY, %s)', (SELECT string_agg(format('c%s int', n), ',') FROM generate_series(1, 502) n));
  EXECUTE format('COMMENT ON TABLE wide IS %L', repeat('😀', 3000));
END $$;
