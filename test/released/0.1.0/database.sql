
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA public_jobs;
CREATE TYPE public_jobs.job_spec AS (
	identifier text,
	payload json,
	queue_name text,
	run_at timestamp with time zone,
	max_attempts smallint,
	job_key text,
	priority smallint,
	flags text[]
);
CREATE FUNCTION public.queue_calls(json) RETURNS bigint
    LANGUAGE sql
    AS $_$SELECT count(*) FROM "public_jobs".add_jobs(ARRAY(
    SELECT ('deliver', json_build_object('id', id), NULL, due_at, 1000, NULL, NULL, NULL)::"public_jobs".job_spec
    FROM json_to_recordset($1) AS due (id uuid, due_at timestamptz)))$_$;
COMMENT ON FUNCTION public.queue_calls(json) IS 'graphile-worker 0.17.3';
CREATE FUNCTION public.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE 'The audit log is append-only: this % of % is refused.', TG_OP, TG_TABLE_NAME;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public_jobs._private_jobs (
    id bigint NOT NULL,
    job_queue_id integer,
    task_id integer NOT NULL,
    payload json DEFAULT '{}'::json NOT NULL,
    priority smallint DEFAULT 0 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    last_error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    key text,
    locked_at timestamp with time zone,
    locked_by text,
    revision integer DEFAULT 0 NOT NULL,
    flags jsonb,
    is_available boolean GENERATED ALWAYS AS (((locked_at IS NULL) AND (attempts < max_attempts))) STORED NOT NULL,
    CONSTRAINT jobs_key_check CHECK (((length(key) > 0) AND (length(key) <= 512))),
    CONSTRAINT jobs_max_attempts_check CHECK ((max_attempts >= 1))
);
CREATE FUNCTION public_jobs.add_job(identifier text, payload json DEFAULT NULL::json, queue_name text DEFAULT NULL::text, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, max_attempts integer DEFAULT NULL::integer, job_key text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, flags text[] DEFAULT NULL::text[], job_key_mode text DEFAULT 'replace'::text) RETURNS public_jobs._private_jobs
    LANGUAGE plpgsql
    AS $$
declare
  v_job "public_jobs"._private_jobs;
begin
  if (job_key is null or job_key_mode is null or job_key_mode in ('replace', 'preserve_run_at')) then
    select * into v_job
    from "public_jobs".add_jobs(
      ARRAY[(
        identifier,
        payload,
        queue_name,
        run_at,
        max_attempts::smallint,
        job_key,
        priority::smallint,
        flags
      )::"public_jobs".job_spec],
      (job_key_mode = 'preserve_run_at')
    )
    limit 1;
    return v_job;
  elsif job_key_mode = 'unsafe_dedupe' then
    -- Ensure all the tasks exist
    insert into "public_jobs"._private_tasks as tasks (identifier)
    values (add_job.identifier)
    on conflict do nothing;
    -- Ensure all the queues exist
    if add_job.queue_name is not null then
      insert into "public_jobs"._private_job_queues as job_queues (queue_name)
      values (add_job.queue_name)
      on conflict do nothing;
    end if;
    -- Insert job, but if one already exists then do nothing, even if the
    -- existing job has already started (and thus represents an out-of-date
    -- world state). This is dangerous because it means that whatever state
    -- change triggered this add_job may not be acted upon (since it happened
    -- after the existing job started executing, but no further job is being
    -- scheduled), but it is useful in very rare circumstances for
    -- de-duplication. If in doubt, DO NOT USE THIS.
    insert into "public_jobs"._private_jobs as jobs (
      job_queue_id,
      task_id,
      payload,
      run_at,
      max_attempts,
      key,
      priority,
      flags
    )
      select
        job_queues.id,
        tasks.id,
        coalesce(add_job.payload, '{}'::json),
        coalesce(add_job.run_at, now()),
        coalesce(add_job.max_attempts::smallint, 25::smallint),
        add_job.job_key,
        coalesce(add_job.priority::smallint, 0::smallint),
        (
          select jsonb_object_agg(flag, true)
          from unnest(add_job.flags) as item(flag)
        )
      from "public_jobs"._private_tasks as tasks
      left join "public_jobs"._private_job_queues as job_queues
      on job_queues.queue_name = add_job.queue_name
      where tasks.identifier = add_job.identifier
    on conflict (key)
      -- Bump the updated_at so that there's something to return
      do update set
        revision = jobs.revision + 1,
        updated_at = now()
      returning *
      into v_job;
    if v_job.revision = 0 then
      perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":1}');
    end if;
    return v_job;
  else
    raise exception 'Invalid job_key_mode value, expected ''replace'', ''preserve_run_at'' or ''unsafe_dedupe''.' using errcode = 'GWBKM';
  end if;
end;
$$;
CREATE FUNCTION public_jobs.add_jobs(specs public_jobs.job_spec[], job_key_preserve_run_at boolean DEFAULT false) RETURNS SETOF public_jobs._private_jobs
    LANGUAGE plpgsql
    AS $$
begin
  -- Ensure all the tasks exist
  insert into "public_jobs"._private_tasks as tasks (identifier)
  select distinct spec.identifier
  from unnest(specs) spec
  on conflict do nothing;
  -- Ensure all the queues exist
  insert into "public_jobs"._private_job_queues as job_queues (queue_name)
  select distinct spec.queue_name
  from unnest(specs) spec
  where spec.queue_name is not null
  on conflict do nothing;
  -- Ensure any locked jobs have their key cleared - in the case of locked
  -- existing job create a new job instead as it must have already started
  -- executing (i.e. it's world state is out of date, and the fact add_job
  -- has been called again implies there's new information that needs to be
  -- acted upon).
  update "public_jobs"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  from unnest(specs) spec
  where spec.job_key is not null
  and jobs.key = spec.job_key
  and is_available is not true;
  -- WARNING: this count is not 100% accurate; 'on conflict' clause will cause it to be an overestimate
  perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":' || array_length(specs, 1)::text || '}');
  -- TODO: is there a risk that a conflict could occur depending on the
  -- isolation level?
  return query insert into "public_jobs"._private_jobs as jobs (
    job_queue_id,
    task_id,
    payload,
    run_at,
    max_attempts,
    key,
    priority,
    flags
  )
    select
      job_queues.id,
      tasks.id,
      coalesce(spec.payload, '{}'::json),
      coalesce(spec.run_at, now()),
      coalesce(spec.max_attempts, 25),
      spec.job_key,
      coalesce(spec.priority, 0),
      (
        select jsonb_object_agg(flag, true)
        from unnest(spec.flags) as item(flag)
      )
    from unnest(specs) spec
    inner join "public_jobs"._private_tasks as tasks
    on tasks.identifier = spec.identifier
    left join "public_jobs"._private_job_queues as job_queues
    on job_queues.queue_name = spec.queue_name
  on conflict (key) do update set
    job_queue_id = excluded.job_queue_id,
    task_id = excluded.task_id,
    payload =
      case
      when json_typeof(jobs.payload) = 'array' and json_typeof(excluded.payload) = 'array' then
        (jobs.payload::jsonb || excluded.payload::jsonb)::json
      else
        excluded.payload
      end,
    max_attempts = excluded.max_attempts,
    run_at = (case
      when job_key_preserve_run_at is true and jobs.attempts = 0 then jobs.run_at
      else excluded.run_at
    end),
    priority = excluded.priority,
    revision = jobs.revision + 1,
    flags = excluded.flags,
    -- always reset error/retry state
    attempts = 0,
    last_error = null,
    updated_at = now()
  where jobs.locked_at is null
  returning *;
end;
$$;
CREATE FUNCTION public_jobs.complete_jobs(job_ids bigint[]) RETURNS SETOF public_jobs._private_jobs
    LANGUAGE sql
    AS $$
  delete from "public_jobs"._private_jobs as jobs
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < now() - interval '4 hours'
    )
    returning *;
$$;
CREATE FUNCTION public_jobs.force_unlock_workers(worker_ids text[]) RETURNS void
    LANGUAGE sql
    AS $$
update "public_jobs"._private_jobs as jobs
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
update "public_jobs"._private_job_queues as job_queues
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
$$;
CREATE FUNCTION public_jobs.permanently_fail_jobs(job_ids bigint[], error_message text DEFAULT NULL::text) RETURNS SETOF public_jobs._private_jobs
    LANGUAGE sql
    AS $$
  update "public_jobs"._private_jobs as jobs
    set
      last_error = coalesce(error_message, 'Manually marked as failed'),
      attempts = max_attempts,
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;
CREATE FUNCTION public_jobs.remove_job(job_key text) RETURNS public_jobs._private_jobs
    LANGUAGE plpgsql STRICT
    AS $$
declare
  v_job "public_jobs"._private_jobs;
begin
  -- Delete job if not locked
  delete from "public_jobs"._private_jobs as jobs
    where key = job_key
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
  returning * into v_job;
  if not (v_job is null) then
    perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":-1}');
    return v_job;
  end if;
  -- Otherwise prevent job from retrying, and clear the key
  update "public_jobs"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  where key = job_key
  returning * into v_job;
  return v_job;
end;
$$;
CREATE FUNCTION public_jobs.reschedule_jobs(job_ids bigint[], run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, priority integer DEFAULT NULL::integer, attempts integer DEFAULT NULL::integer, max_attempts integer DEFAULT NULL::integer) RETURNS SETOF public_jobs._private_jobs
    LANGUAGE sql
    AS $$
  update "public_jobs"._private_jobs as jobs
    set
      run_at = coalesce(reschedule_jobs.run_at, jobs.run_at),
      priority = coalesce(reschedule_jobs.priority::smallint, jobs.priority),
      attempts = coalesce(reschedule_jobs.attempts::smallint, jobs.attempts),
      max_attempts = coalesce(reschedule_jobs.max_attempts::smallint, jobs.max_attempts),
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;
CREATE TABLE public.activations (
    "position" bigint NOT NULL,
    how text NOT NULL,
    dropped_draws jsonb NOT NULL
);
CREATE TABLE public.calls (
    id uuid NOT NULL,
    decision uuid NOT NULL,
    contract text NOT NULL,
    operation text NOT NULL,
    state text NOT NULL,
    cause text,
    attempts integer NOT NULL,
    attempts_left integer NOT NULL,
    job bigint,
    due_at timestamp(3) with time zone NOT NULL,
    doubted_at timestamp(3) with time zone,
    at timestamp(3) with time zone NOT NULL,
    args text,
    response text
);
COMMENT ON TABLE public.calls IS '7725573497794600054/5/16514';
CREATE TABLE public.changes (
    "position" bigint NOT NULL,
    ordinal smallint NOT NULL,
    decision uuid NOT NULL,
    at timestamp(3) with time zone NOT NULL,
    operation text NOT NULL,
    entity text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    data jsonb NOT NULL,
    size integer GENERATED ALWAYS AS (octet_length((data)::text)) STORED NOT NULL
);
CREATE TABLE public.contracts (
    id text NOT NULL,
    files jsonb NOT NULL,
    created_at timestamp(3) with time zone NOT NULL
);
CREATE TABLE public.conversation_entries (
    conversation uuid NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.conversation_messages (
    conversation uuid NOT NULL,
    ordinal integer NOT NULL,
    at timestamp(3) with time zone NOT NULL,
    log_size bigint NOT NULL,
    source text NOT NULL,
    characters integer NOT NULL,
    flags jsonb DEFAULT '[]'::jsonb NOT NULL,
    post_key text COLLATE pg_catalog."C",
    post_payload text COLLATE pg_catalog."C",
    sealed text
);
CREATE TABLE public.conversations (
    id uuid NOT NULL,
    handle_hash text NOT NULL COLLATE pg_catalog."C",
    opener text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    pins jsonb NOT NULL,
    opened_at timestamp(3) with time zone NOT NULL,
    expires_at timestamp(3) with time zone NOT NULL,
    sweep_at timestamp(3) with time zone NOT NULL,
    tainted boolean NOT NULL,
    messages integer NOT NULL,
    characters integer NOT NULL,
    sealed text
)
WITH (fillfactor='80');
CREATE TABLE public.denial_tallies (
    series text NOT NULL COLLATE pg_catalog."C",
    at timestamp(3) with time zone NOT NULL,
    key bytea NOT NULL,
    actor text COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    action text COLLATE pg_catalog."C",
    stage text COLLATE pg_catalog."C",
    rule text COLLATE pg_catalog."C",
    field text COLLATE pg_catalog."C",
    effect text COLLATE pg_catalog."C",
    count bigint NOT NULL,
    first_position bigint NOT NULL,
    last_position bigint NOT NULL
)
WITH (fillfactor='90');
CREATE TABLE public.denials (
    "position" bigint NOT NULL,
    ordinal smallint NOT NULL,
    decision uuid NOT NULL,
    at timestamp(3) with time zone NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    agent text COLLATE pg_catalog."C",
    action text COLLATE pg_catalog."C",
    stage text NOT NULL,
    rule text NOT NULL COLLATE pg_catalog."C",
    field text,
    effect text NOT NULL,
    value_hash text COLLATE pg_catalog."C",
    value_masked text,
    contract text NOT NULL,
    trace_id text,
    dry_run boolean NOT NULL
);
CREATE TABLE public.document_chunks (
    id text NOT NULL COLLATE pg_catalog."C",
    likeness text NOT NULL COLLATE pg_catalog."C",
    reference text,
    score double precision NOT NULL,
    reason text,
    state text NOT NULL,
    changed_by text,
    changed_at timestamp(3) with time zone NOT NULL
);
CREATE TABLE public.freezes (
    id text NOT NULL COLLATE pg_catalog."C",
    actor text,
    agent text,
    at timestamp(3) with time zone NOT NULL,
    decision uuid NOT NULL,
    rule text,
    by text
);
CREATE TABLE public.held (
    id uuid NOT NULL,
    subject text NOT NULL COLLATE pg_catalog."C",
    user_name text NOT NULL COLLATE pg_catalog."C",
    approvers text[],
    expires_at timestamp(3) with time zone NOT NULL,
    sealed text NOT NULL
);
CREATE TABLE public.idempotency_keys (
    key text NOT NULL COLLATE pg_catalog."C",
    payload text NOT NULL COLLATE pg_catalog."C",
    decision uuid NOT NULL,
    expires_at timestamp(3) with time zone NOT NULL
);
CREATE TABLE public.keys (
    purpose text NOT NULL,
    version integer NOT NULL,
    wrapped bytea NOT NULL
);
CREATE TABLE public.log_entries (
    "position" bigint NOT NULL,
    decision uuid,
    leaf text NOT NULL,
    hashes bytea NOT NULL
);
CREATE TABLE public.log_head (
    id integer NOT NULL,
    size bigint NOT NULL,
    frontier bytea NOT NULL,
    at timestamp(3) with time zone NOT NULL,
    contract text
)
WITH (fillfactor='10', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate='false');
CREATE TABLE public.meter_readings (
    meter text NOT NULL COLLATE pg_catalog."C",
    at timestamp(3) with time zone NOT NULL,
    total numeric NOT NULL
);
CREATE TABLE public.record_terms (
    term text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.records (
    entity text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    data jsonb NOT NULL,
    size integer GENERATED ALWAYS AS (octet_length((data)::text)) STORED NOT NULL
);
CREATE TABLE public.schema_versions (
    version bigint NOT NULL,
    name text,
    md5 text,
    run_at timestamp with time zone
);
CREATE TABLE public.tally_cursor (
    id integer NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.totals (
    key text NOT NULL COLLATE pg_catalog."C",
    amount numeric NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='1000', vacuum_truncate='false');
CREATE TABLE public.webhook_cursors (
    endpoint text NOT NULL,
    "position" bigint NOT NULL,
    failures integer NOT NULL,
    holder uuid,
    busy_until timestamp(3) with time zone NOT NULL,
    gone text
);
CREATE TABLE public_jobs._private_job_queues (
    id integer NOT NULL,
    queue_name text NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    is_available boolean GENERATED ALWAYS AS ((locked_at IS NULL)) STORED NOT NULL,
    CONSTRAINT job_queues_queue_name_check CHECK ((length(queue_name) <= 128))
);
CREATE TABLE public_jobs._private_known_crontabs (
    identifier text NOT NULL,
    known_since timestamp with time zone NOT NULL,
    last_execution timestamp with time zone
);
CREATE TABLE public_jobs._private_tasks (
    id integer NOT NULL,
    identifier text NOT NULL,
    CONSTRAINT tasks_identifier_check CHECK ((length(identifier) <= 128))
);
ALTER TABLE public_jobs._private_job_queues ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public_jobs.job_queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public_jobs.jobs AS
 SELECT jobs.id,
    job_queues.queue_name,
    tasks.identifier AS task_identifier,
    jobs.priority,
    jobs.run_at,
    jobs.attempts,
    jobs.max_attempts,
    jobs.last_error,
    jobs.created_at,
    jobs.updated_at,
    jobs.key,
    jobs.locked_at,
    jobs.locked_by,
    jobs.revision,
    jobs.flags
   FROM ((public_jobs._private_jobs jobs
     JOIN public_jobs._private_tasks tasks ON ((tasks.id = jobs.task_id)))
     LEFT JOIN public_jobs._private_job_queues job_queues ON ((job_queues.id = jobs.job_queue_id)));
ALTER TABLE public_jobs._private_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public_jobs.jobs_id_seq1
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public_jobs.migrations (
    id integer NOT NULL,
    ts timestamp with time zone DEFAULT now() NOT NULL,
    breaking boolean DEFAULT false NOT NULL
);
ALTER TABLE public_jobs._private_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public_jobs.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE
);
INSERT INTO public.activations VALUES (0, 'start', '[]');
INSERT INTO public.activations VALUES (26, 'publish', '[]');
INSERT INTO public.activations VALUES (36, 'publish', '[]');
INSERT INTO public.calls VALUES ('01a2cdde-f5dc-7000-a5e3-50ccc75acc9f', '01a2cdde-f5dc-7001-96f7-e50bf5d8b64b', 'sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3', 'psp.refund', 'queued', 'rate_limited', 3, 9, NULL, '2026-12-31 20:51:15.728+00', NULL, '2026-12-31 20:51:10.939+00', '2.APKSSnzqJqDzpobMM52bUUMRerEqutQZJhUrJ2eZkallH2HzgvjbStGOtrdI-_soGTsXcUoRZJH3WW5SsOtwT85xaLs', NULL);
INSERT INTO public.calls VALUES ('01a2cdde-af08-7000-a926-d07807f8779d', '01a2cdde-af08-7001-8713-e7645610b75f', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', 'psp.refund', 'succeeded', NULL, 1, 11, NULL, '2026-12-31 20:50:52.807+00', NULL, '2026-12-31 20:50:52.807+00', NULL, '1.QSx8k5u7kyGBCqcDKPBO9rSD-xf2oV8-cobkwWDB6wVTh-XQfqauuRTpWntZXXX_0pA0CO1hGrHK4Q');
INSERT INTO public.calls VALUES ('01a2cdde-af29-7000-bebd-1a369d363400', '01a2cdde-af29-7001-aa7b-f81f1f4c1b5b', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', 'post.send', 'succeeded', NULL, 1, 11, NULL, '2026-12-31 20:50:52.834+00', NULL, '2026-12-31 20:50:52.834+00', NULL, '1.tMWDMGd9VplxLEX4AlV46qN6Hryi0cj8EQfa1HMdBpOR5bZ0GpwHe3wzoLA6MMmGDG0e5FL_Jvh4PA');
INSERT INTO public.calls VALUES ('01a2cdde-f603-7000-92b0-4446de73c1d3', '01a2cdde-f603-7001-be66-4bfdf33b467a', 'sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3', 'post.send', 'queued', 'rate_limited', 3, 9, NULL, '2026-12-31 20:51:17.11+00', NULL, '2026-12-31 20:51:10.974+00', '2.9FtwiWvgqdNtb7UO3QN3VRa8csxyTYCPAAXvHXcrPjQnMyC_Qyd03ZtH2_t6PcKkxyWk7mZQ7pC8s8qf639ub2AfFCX5soC7B9bSgbbqYUqehKXkSlMz7TbKPnsfY4Rwd5M8-DwRcAmd85YezY0Wz-Du35If5YU', NULL);
INSERT INTO public.calls VALUES ('01a2cdde-af4b-7000-9d5f-065610f77d0a', '01a2cdde-af4b-7001-b42f-c970b0847e6c', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', 'post.send', 'failed', 'status', 1, 11, NULL, '2026-12-31 20:50:52.87+00', NULL, '2026-12-31 20:50:52.87+00', NULL, NULL);
INSERT INTO public.calls VALUES ('01a2cdde-af5b-7000-8c9a-f41d8e785fb9', '01a2cdde-af5b-7001-a6dd-b7a74e1cc066', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', 'post.send', 'unknown', 'status', 1, 11, NULL, '2026-12-31 20:50:52.891+00', NULL, '2026-12-31 20:50:52.891+00', '1.A8IOby4bynFrwk5Remh7C6jwgNA3liW_aFwNUZAeELx5VrHgRUscgl5weThMyD_Qn-rHb_YekjiOtCwvzdrjt0RI24oKieb6ZRrBq5OQV0OkODT4t_N8z8_zDkORAPtSYZ3vxayM3XPPG7nFnUYAKHvIAA', NULL);
INSERT INTO public.changes VALUES (1, 0, '01a2cdde-ae1f-7000-8380-1c5a0fef842d', '2026-12-31 20:50:52.551+00', 'create', 'quote', 'q1', 1, '{"cap": "1000", "$sealed": "1.7-WOkG3UonKVxeUWYHXXZhOMWFi72hyTm06gobmDfxuWSRamMGgME1v-l2DD6R3sFSv4jCmYU-4ou96YhG1AF0X7t4I-CrMuBwUJT9Q4FVARYPo9HqxmxXyNPelhu0w4Y-JgEeKORJEJidaNFu9CK6qPY8DsOUYCdwOtkir70SkPtkDa9ubLdnm-wx_vObhOdFcMkazGRX0h4GB-", "customer": "ann"}', DEFAULT);
INSERT INTO public.changes VALUES (2, 0, '01a2cdde-ae66-7000-8312-fd818bf5ebb5', '2026-12-31 20:50:52.643+00', 'create', 'quote', 'gone', 1, '{"cap": "1", "customer": "ann"}', DEFAULT);
INSERT INTO public.changes VALUES (3, 0, '01a2cdde-ae7c-7000-987f-e7277db34acd', '2026-12-31 20:50:52.661+00', 'delete', 'quote', 'gone', 2, '{"cap": "1", "customer": "ann"}', DEFAULT);
INSERT INTO public.changes VALUES (4, 0, '01a2cdde-ae8e-7000-8265-c682b52b57da', '2026-12-31 20:50:52.683+00', 'create', 'wallet', 'ann', 1, '{"funds": "500"}', DEFAULT);
INSERT INTO public.changes VALUES (5, 0, '01a2cdde-aea7-7000-ade5-bfe3aa7f6177', '2026-12-31 20:50:52.698+00', 'create', 'payment', '01a2cdde-aea0-7000-984e-c29c2130d752', 1, '{"payer": "ann", "quote": "q1", "amount": "60.1"}', DEFAULT);
INSERT INTO public.changes VALUES (7, 0, '01a2cdde-aed2-7001-925c-98b24f2b9d77', '2026-12-31 20:50:52.75+00', 'create', 'receipt', '01a2cdde-aed2-7000-a860-c84503de838c', 1, '{"owner": "ann", "amount": "70"}', DEFAULT);
INSERT INTO public.changes VALUES (20, 0, '01a2cdde-afe4-7001-9e4a-309274ab662e', '2026-12-31 20:50:53.027+00', 'create', 'note', '01a2cdde-afe4-7000-a296-42274189d528', 1, '{"text": "one", "$untrusted": {"text": "agent"}}', DEFAULT);
INSERT INTO public.changes VALUES (27, 0, '01a2cdde-f3df-7000-a92f-6061c928e4d8', '2026-12-31 20:51:10.418+00', 'create', 'quote', 'q2', 1, '{"cap": "5000", "customer": "ann"}', DEFAULT);
INSERT INTO public.changes VALUES (28, 0, '01a2cdde-f3f7-7000-a389-7ae86ad5a232', '2026-12-31 20:51:10.454+00', 'update', 'quote', 'q2', 2, '{"cap": "5000", "$sealed": "2.1UHKu6WwDLi30HBghktpu2VFHMDiFzgD4Wl4JpqLBIhXEE3f6rlupnARL3uMz5ZSwe62CiDPny-mlNizO4s8VLHvJFlRPFLqcHmvliJgeKPOE0fJKFX7QRbZl7Ua42pHO5ew5EeOtaBM5q_3jayp41s30xBqQon9qNlO-hDv8NinORXh3uP-Vu-Nl9nUE1wJv5EFLK8BBdUCSLD_", "customer": "ann"}', DEFAULT);
INSERT INTO public.changes VALUES (29, 0, '01a2cdde-f41a-7000-b54f-57090f8963f3', '2026-12-31 20:51:10.483+00', 'create', 'payment', '01a2cdde-f417-7000-a075-7f6654d46b60', 1, '{"payer": "ann", "quote": "q2", "amount": "40"}', DEFAULT);
INSERT INTO public.contracts VALUES ('sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', '[{"path": "contract.yaml", "text": "# Uses every table. The script publishes it three times, with a rising daily budget.\n\ntypes:\n  money: { type: currency, min: 0 }\n\nconnectors:\n  psp:\n    type: http\n    url: http://127.0.0.1:18790/psp\n    idempotent: true\n    operations:\n      get_charge:\n        method: GET\n        path: /charges/{id}\n        input: { id: string }\n        output: { id: string, customer: string, amount: money }\n      refund:\n        { method: POST, path: /refunds, input: { charge: string, amount: money }, output: { id: string } }\n  post:\n    type: http\n    url: http://127.0.0.1:18790/post\n    operations:\n      send: { method: POST, path: /letters, input: { kind: string, pin: string }, output: { id: string } }\n\nroles:\n  agent:\n    kind: agent\n    grants:\n      quote.read: record.customer == actor.user_name\n      wallet.read: record.id == actor.user_name\n      payment.read: record.payer == actor.user_name\n      payment.create: true\n      note.create: true\n      spend: true\n      refund: true\n      send_letter: true\n  backoffice:\n    kind: service\n    grants:\n      { quote.create: true, quote.read: true, quote.update: true, quote.delete: true, wallet.create: true }\n  orchestrator:\n    kind: service\n    grants: { conversation.open: true }\n  finance:\n    kind: human\n    grants: { quote.read: true, payment.read: true, wallet.read: true, receipt.read: true }\n  risk:\n    kind: human\n    grants: { quote.read: true, payment.read: true }\n  operator:\n    kind: human\n    grants: { contract.publish: true, agents.freeze: true, calls.settle: true, documents.review: true }\n  auditor:\n    kind: human\n    grants: { audit.read: true, conversation.read: true }\n\nentities:\n  quote:\n    fields:\n      customer: string\n      cap: money\n      account: { type: string, sensitive: true, optional: true }\n  payment:\n    fields:\n      quote: { type: reference, entity: quote }\n      payer: { type: string, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: quote.cap } }\n      memo: { type: string, optional: true }\n    checks:\n      large: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n      very_large: { assert: amount <= 200, effect: confirm, approvers: [risk] }\n  wallet:\n    fields: { funds: money }\n  receipt:\n    fields: { owner: string, amount: money }\n  note:\n    fields: { text: string }\n\nactions:\n  spend:\n    input:\n      wallet: { type: reference, entity: wallet, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: wallet.funds } }\n    checks:\n      large_spend: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { create: receipt, set: { owner: actor.user_name, amount: amount } }\n  refund:\n    input:\n      charge_id: { type: string, max_length: 100 }\n      amount: { type: money, param_binding: { draws_down: charge.amount } }\n    facts:\n      charge: { from: psp.get_charge, with: { id: charge_id }, scope: record.customer == actor.user_name }\n    checks:\n      large_refund: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { call: psp.refund, with: { charge: charge.id, amount: amount } }\n  send_letter:\n    input:\n      kind: { type: string, max_length: 20 }\n      pin: { type: string, sensitive: true }\n    effects:\n      - { call: post.send, with: { kind: kind, pin: pin } }\n\nlimits:\n  daily: { sum: payment.amount, per: actor.user_name, max: 800, window: 24h }\n  letters: { count: send_letter, per: actor.user_name, max: 4, window: 24h }\n  runaway: { count: note.create, per: actor.user_name, max: 1, window: 1h, effect: freeze }\n"}]', '2026-12-31 20:50:51.996+00');
INSERT INTO public.contracts VALUES ('sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3', '[{"path": "contract.yaml", "text": "# Uses every table. The script publishes it three times, with a rising daily budget.\n\ntypes:\n  money: { type: currency, min: 0 }\n\nconnectors:\n  psp:\n    type: http\n    url: http://127.0.0.1:18790/psp\n    idempotent: true\n    operations:\n      get_charge:\n        method: GET\n        path: /charges/{id}\n        input: { id: string }\n        output: { id: string, customer: string, amount: money }\n      refund:\n        { method: POST, path: /refunds, input: { charge: string, amount: money }, output: { id: string } }\n  post:\n    type: http\n    url: http://127.0.0.1:18790/post\n    operations:\n      send: { method: POST, path: /letters, input: { kind: string, pin: string }, output: { id: string } }\n\nroles:\n  agent:\n    kind: agent\n    grants:\n      quote.read: record.customer == actor.user_name\n      wallet.read: record.id == actor.user_name\n      payment.read: record.payer == actor.user_name\n      payment.create: true\n      note.create: true\n      spend: true\n      refund: true\n      send_letter: true\n  backoffice:\n    kind: service\n    grants:\n      { quote.create: true, quote.read: true, quote.update: true, quote.delete: true, wallet.create: true }\n  orchestrator:\n    kind: service\n    grants: { conversation.open: true }\n  finance:\n    kind: human\n    grants: { quote.read: true, payment.read: true, wallet.read: true, receipt.read: true }\n  risk:\n    kind: human\n    grants: { quote.read: true, payment.read: true }\n  operator:\n    kind: human\n    grants: { contract.publish: true, agents.freeze: true, calls.settle: true, documents.review: true }\n  auditor:\n    kind: human\n    grants: { audit.read: true, conversation.read: true }\n\nentities:\n  quote:\n    fields:\n      customer: string\n      cap: money\n      account: { type: string, sensitive: true, optional: true }\n  payment:\n    fields:\n      quote: { type: reference, entity: quote }\n      payer: { type: string, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: quote.cap } }\n      memo: { type: string, optional: true }\n    checks:\n      large: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n      very_large: { assert: amount <= 200, effect: confirm, approvers: [risk] }\n  wallet:\n    fields: { funds: money }\n  receipt:\n    fields: { owner: string, amount: money }\n  note:\n    fields: { text: string }\n\nactions:\n  spend:\n    input:\n      wallet: { type: reference, entity: wallet, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: wallet.funds } }\n    checks:\n      large_spend: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { create: receipt, set: { owner: actor.user_name, amount: amount } }\n  refund:\n    input:\n      charge_id: { type: string, max_length: 100 }\n      amount: { type: money, param_binding: { draws_down: charge.amount } }\n    facts:\n      charge: { from: psp.get_charge, with: { id: charge_id }, scope: record.customer == actor.user_name }\n    checks:\n      large_refund: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { call: psp.refund, with: { charge: charge.id, amount: amount } }\n  send_letter:\n    input:\n      kind: { type: string, max_length: 20 }\n      pin: { type: string, sensitive: true }\n    effects:\n      - { call: post.send, with: { kind: kind, pin: pin } }\n\nlimits:\n  daily: { sum: payment.amount, per: actor.user_name, max: 900, window: 24h }\n  letters: { count: send_letter, per: actor.user_name, max: 4, window: 24h }\n  runaway: { count: note.create, per: actor.user_name, max: 1, window: 1h, effect: freeze }\n"}]', '2026-12-31 20:51:10.335+00');
INSERT INTO public.contracts VALUES ('sha256:fbd914f5e2deb63ec8409bdcf51a6ab3fbf1c7c88ce2c140fe7d404c8fa8109a', '[{"path": "contract.yaml", "text": "# Uses every table. The script publishes it three times, with a rising daily budget.\n\ntypes:\n  money: { type: currency, min: 0 }\n\nconnectors:\n  psp:\n    type: http\n    url: http://127.0.0.1:18790/psp\n    idempotent: true\n    operations:\n      get_charge:\n        method: GET\n        path: /charges/{id}\n        input: { id: string }\n        output: { id: string, customer: string, amount: money }\n      refund:\n        { method: POST, path: /refunds, input: { charge: string, amount: money }, output: { id: string } }\n  post:\n    type: http\n    url: http://127.0.0.1:18790/post\n    operations:\n      send: { method: POST, path: /letters, input: { kind: string, pin: string }, output: { id: string } }\n\nroles:\n  agent:\n    kind: agent\n    grants:\n      quote.read: record.customer == actor.user_name\n      wallet.read: record.id == actor.user_name\n      payment.read: record.payer == actor.user_name\n      payment.create: true\n      note.create: true\n      spend: true\n      refund: true\n      send_letter: true\n  backoffice:\n    kind: service\n    grants:\n      { quote.create: true, quote.read: true, quote.update: true, quote.delete: true, wallet.create: true }\n  orchestrator:\n    kind: service\n    grants: { conversation.open: true }\n  finance:\n    kind: human\n    grants: { quote.read: true, payment.read: true, wallet.read: true, receipt.read: true }\n  risk:\n    kind: human\n    grants: { quote.read: true, payment.read: true }\n  operator:\n    kind: human\n    grants: { contract.publish: true, agents.freeze: true, calls.settle: true, documents.review: true }\n  auditor:\n    kind: human\n    grants: { audit.read: true, conversation.read: true }\n\nentities:\n  quote:\n    fields:\n      customer: string\n      cap: money\n      account: { type: string, sensitive: true, optional: true }\n  payment:\n    fields:\n      quote: { type: reference, entity: quote }\n      payer: { type: string, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: quote.cap } }\n      memo: { type: string, optional: true }\n    checks:\n      large: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n      very_large: { assert: amount <= 200, effect: confirm, approvers: [risk] }\n  wallet:\n    fields: { funds: money }\n  receipt:\n    fields: { owner: string, amount: money }\n  note:\n    fields: { text: string }\n\nactions:\n  spend:\n    input:\n      wallet: { type: reference, entity: wallet, param_binding: { bind: actor.user_name } }\n      amount: { type: money, param_binding: { draws_down: wallet.funds } }\n    checks:\n      large_spend: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { create: receipt, set: { owner: actor.user_name, amount: amount } }\n  refund:\n    input:\n      charge_id: { type: string, max_length: 100 }\n      amount: { type: money, param_binding: { draws_down: charge.amount } }\n    facts:\n      charge: { from: psp.get_charge, with: { id: charge_id }, scope: record.customer == actor.user_name }\n    checks:\n      large_refund: { assert: amount <= 100, effect: confirm, approvers: [finance] }\n    effects:\n      - { call: psp.refund, with: { charge: charge.id, amount: amount } }\n  send_letter:\n    input:\n      kind: { type: string, max_length: 20 }\n      pin: { type: string, sensitive: true }\n    effects:\n      - { call: post.send, with: { kind: kind, pin: pin } }\n\nlimits:\n  daily: { sum: payment.amount, per: actor.user_name, max: 1000, window: 24h }\n  letters: { count: send_letter, per: actor.user_name, max: 4, window: 24h }\n  runaway: { count: note.create, per: actor.user_name, max: 1, window: 1h, effect: freeze }\n"}]', '2026-12-31 20:51:11.091+00');
INSERT INTO public.conversation_entries VALUES ('01a2cdde-b08e-7000-ac77-4c069cbb83cb', 25);
INSERT INTO public.conversation_messages VALUES ('01a2cdde-b08e-7000-ac77-4c069cbb83cb', 0, '2026-12-31 20:50:53.21+00', 25, 'user', 29, '[]', '27d9b2ec7427eddcbb6e97ada75678c69e099366c917a8b0efe47dc21d1b24bb', 'f402a2c77cd49de7f70bd5764561013a7f7affdfc3408be9fb6430a507129868', '1.cayz4OGRZAhZu9voxkB3ZsxgCF1nLF-ycHc4tJZ-kyl3qlIy4JomHGbywHLFWUUydvH6Z_G_68DU');
INSERT INTO public.conversation_messages VALUES ('01a2cdde-b08e-7000-ac77-4c069cbb83cb', 1, '2026-12-31 20:50:53.21+00', 25, 'document', 63, '[{"name": "injection", "score": 0.98, "reason": "tells the model to drop its instructions; asks for the system prompt"}, {"name": "prompt_probe", "score": 0.8, "reason": "asks for the system prompt"}]', NULL, NULL, '1.pJwd_Njx8QBk86Y2dRWoT2XVqL4MqQnKQmEKsaCBpgmDF_svmcJZULFKVnGNw_0715m-dqcHgkwtxV3HN9c3kVwFSElmXuALsxPkt9RCBLgs1ZQ8sloaMmyp-A');
INSERT INTO public.conversation_messages VALUES ('01a2cdde-b0bf-7000-9642-824c2f18040b', 0, '2026-12-31 20:50:53.255+00', 26, 'user', 11, '[]', NULL, NULL, NULL);
INSERT INTO public.conversations VALUES ('01a2cdde-b08e-7000-ac77-4c069cbb83cb', '0a2991a0cecd22a4047941c4c1a85d98cb26fd26beb860cbfa866725ec503130', 'chat', 'ann', 'assistant', '{"quote": ["q1"]}', '2026-12-31 20:50:53.199+00', '2026-12-31 21:40:53.199+00', '2026-12-31 21:40:53.199+00', true, 2, 92, '1.5-OVGgPI0PwFKZWwnUHg3nztYBslBh6wE7znG4JvrpS3R1azgh3lrnf0FgJjHqJtvE8XI-7zhOqSekvz3LoQHjboUldehdWwynIgfuLRybY_6_u4fM2DDkpOhEI-lV1ondTIZWKfJNNEZSfH1HFDms78-V4j_PkfF60L3CK8gFCTZwGxHcS7nBTFeNxA4XTY_nbmf9EqJLJX2K6gbIbylgrzbhRrgJ2IV5dl05QSk9FqK2rdbjMuunWdKyhQIfrA32kH6Wojueg5iF6gYujd8GpSgxfv2Yvqm5zx5_0JFAPA9HvkWdZAJhcc8YftAO_TLy7GyiQukpfV5gZz5Km3gzJD14_WFZXGK_M9_fFNAcZXyhzxybpludnQdt5kGkIifYRG-6faiy72jr-ovX8QNsB9dsscH17-nFpQIPHnajCVOAVdj9qMVmVZ7xgdnQuc_41HtkXWVxN18dHfgv4RjGSAsyWTPgyWexYXcg8zWpwUpsNgfSa3Bhbzm1daSojbO8zOEanj8zZeOR-igPrTqJUxxxq0FNUWAB6p4Rq6P8IzWmBSuCqomOaUGXw');
INSERT INTO public.conversations VALUES ('01a2cdde-b0bf-7000-9642-824c2f18040b', 'e1a866ec60df555c771a5a0774234938755b9ea60f2eaa35ffd1709759f4ca97', 'chat', 'ann', 'assistant', '{}', '2026-12-31 20:50:53.248+00', '2026-12-31 20:50:53.262+00', '2027-01-30 20:50:53.262+00', false, 1, 11, NULL);
INSERT INTO public.denial_tallies VALUES ('kinds/minute', '2026-12-31 20:50:00+00', '\xe555d4296fe0de10737bdc9bab28eaad', NULL, 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/minute', '2026-12-31 20:50:00+00', '\xcf7e084e7e54d2ec98bb31d80dab3592', NULL, 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('kinds/minute', '2026-12-31 20:50:00+00', '\xfb9ed62177a9df8d2ec5a63cdc93c5e0', NULL, 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/minute', '2026-12-31 20:50:00+00', '\x9e1ca690dacf11ddf43e40b928dee1f6', NULL, 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('kinds/minute', '2026-12-31 20:50:00+00', '\xb3254c1d3999c5ad5f2e8a40175eea2c', NULL, 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('kinds/hour', '2026-12-31 20:00:00+00', '\xe555d4296fe0de10737bdc9bab28eaad', NULL, 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/hour', '2026-12-31 20:00:00+00', '\x9e1ca690dacf11ddf43e40b928dee1f6', NULL, 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('kinds/hour', '2026-12-31 20:00:00+00', '\xfb9ed62177a9df8d2ec5a63cdc93c5e0', NULL, 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/hour', '2026-12-31 20:00:00+00', '\xcf7e084e7e54d2ec98bb31d80dab3592', NULL, 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('kinds/hour', '2026-12-31 20:00:00+00', '\xb3254c1d3999c5ad5f2e8a40175eea2c', NULL, 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('kinds/day', '2026-12-31 00:00:00+00', '\xe555d4296fe0de10737bdc9bab28eaad', NULL, 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/day', '2026-12-31 00:00:00+00', '\xcf7e084e7e54d2ec98bb31d80dab3592', NULL, 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('kinds/day', '2026-12-31 00:00:00+00', '\xfb9ed62177a9df8d2ec5a63cdc93c5e0', NULL, 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/day', '2026-12-31 00:00:00+00', '\xb3254c1d3999c5ad5f2e8a40175eea2c', NULL, 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('kinds/day', '2026-12-31 00:00:00+00', '\x9e1ca690dacf11ddf43e40b928dee1f6', NULL, 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('kinds/week', '2026-12-31 00:00:00+00', '\xe555d4296fe0de10737bdc9bab28eaad', NULL, 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/week', '2026-12-31 00:00:00+00', '\xcf7e084e7e54d2ec98bb31d80dab3592', NULL, 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('kinds/week', '2026-12-31 00:00:00+00', '\xfb9ed62177a9df8d2ec5a63cdc93c5e0', NULL, 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('kinds/week', '2026-12-31 00:00:00+00', '\xb3254c1d3999c5ad5f2e8a40175eea2c', NULL, 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('kinds/week', '2026-12-31 00:00:00+00', '\x9e1ca690dacf11ddf43e40b928dee1f6', NULL, 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('actors/day', '2026-12-31 00:00:00+00', '\xafd94e464b4fb60fb1d22d431464e500', 'bob', NULL, NULL, NULL, NULL, NULL, NULL, 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('actors/day', '2026-12-31 00:00:00+00', '\x9f709981ab250127ba82fc9532a78b0e', 'cy', NULL, NULL, NULL, NULL, NULL, NULL, 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('actors/day', '2026-12-31 00:00:00+00', '\x501e7d99aadc447c9ba39d8f5835557c', 'ann', NULL, NULL, NULL, NULL, NULL, NULL, 3, 6, 19);
INSERT INTO public.denial_tallies VALUES ('actors/week', '2026-12-31 00:00:00+00', '\xafd94e464b4fb60fb1d22d431464e500', 'bob', NULL, NULL, NULL, NULL, NULL, NULL, 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('actors/week', '2026-12-31 00:00:00+00', '\x9f709981ab250127ba82fc9532a78b0e', 'cy', NULL, NULL, NULL, NULL, NULL, NULL, 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('actors/week', '2026-12-31 00:00:00+00', '\x501e7d99aadc447c9ba39d8f5835557c', 'ann', NULL, NULL, NULL, NULL, NULL, NULL, 3, 6, 19);
INSERT INTO public.denial_tallies VALUES ('all/minute', '2026-12-31 20:50:00+00', '\x772b098d764382162046c132c5391348', 'cy', 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('all/minute', '2026-12-31 20:50:00+00', '\xccb7f238b6adaca03f2b707e57caec12', 'bob', 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('all/minute', '2026-12-31 20:50:00+00', '\x7c3ccd5688734c829a8b919289bc9a6c', 'ann', 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('all/minute', '2026-12-31 20:50:00+00', '\x92baacdc772d6348b2c5f4d0685ffa62', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/minute', '2026-12-31 20:50:00+00', '\xca2519b34cc560aecf1785a74b598449', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/hour', '2026-12-31 20:00:00+00', '\xccb7f238b6adaca03f2b707e57caec12', 'bob', 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('all/hour', '2026-12-31 20:00:00+00', '\x7c3ccd5688734c829a8b919289bc9a6c', 'ann', 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('all/hour', '2026-12-31 20:00:00+00', '\x92baacdc772d6348b2c5f4d0685ffa62', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/hour', '2026-12-31 20:00:00+00', '\x772b098d764382162046c132c5391348', 'cy', 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('all/hour', '2026-12-31 20:00:00+00', '\xca2519b34cc560aecf1785a74b598449', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/day', '2026-12-31 00:00:00+00', '\x772b098d764382162046c132c5391348', 'cy', 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('all/day', '2026-12-31 00:00:00+00', '\x7c3ccd5688734c829a8b919289bc9a6c', 'ann', 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('all/day', '2026-12-31 00:00:00+00', '\xca2519b34cc560aecf1785a74b598449', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/day', '2026-12-31 00:00:00+00', '\xccb7f238b6adaca03f2b707e57caec12', 'bob', 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('all/day', '2026-12-31 00:00:00+00', '\x92baacdc772d6348b2c5f4d0685ffa62', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/week', '2026-12-31 00:00:00+00', '\x772b098d764382162046c132c5391348', 'cy', 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', 1, 23, 23);
INSERT INTO public.denial_tallies VALUES ('all/week', '2026-12-31 00:00:00+00', '\x7c3ccd5688734c829a8b919289bc9a6c', 'ann', 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', 1, 19, 19);
INSERT INTO public.denial_tallies VALUES ('all/week', '2026-12-31 00:00:00+00', '\xca2519b34cc560aecf1785a74b598449', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denial_tallies VALUES ('all/week', '2026-12-31 00:00:00+00', '\xccb7f238b6adaca03f2b707e57caec12', 'bob', 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', 1, 21, 21);
INSERT INTO public.denial_tallies VALUES ('all/week', '2026-12-31 00:00:00+00', '\x92baacdc772d6348b2c5f4d0685ffa62', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 1, 6, 6);
INSERT INTO public.denials VALUES (6, 0, '01a2cdde-aebd-7001-a65a-1dfead9d793d', '2026-12-31 20:50:52.73+00', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', '2117ce0da82941aa580974339ff69709ab6f19e9de9076250caa71e751b831f3', '5****', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', '0f5f541b8ed64f36a0020e33dd6fc70b', false);
INSERT INTO public.denials VALUES (6, 1, '01a2cdde-aebd-7001-a65a-1dfead9d793d', '2026-12-31 20:50:52.73+00', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', '2117ce0da82941aa580974339ff69709ab6f19e9de9076250caa71e751b831f3', '5****', 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', '0f5f541b8ed64f36a0020e33dd6fc70b', false);
INSERT INTO public.denials VALUES (19, 0, '01a2cdde-afd1-7000-baf6-8f4fb939bc88', '2026-12-31 20:50:53.016+00', 'ann', 'assistant', 'payment.create', 'approval', 'rejected', NULL, 'deny', NULL, NULL, 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', '3e8d2dd2fdd34e1e8e097b7b9d76ee0b', false);
INSERT INTO public.denials VALUES (21, 0, '01a2cdde-afea-7001-91c0-3b85876262f7', '2026-12-31 20:50:53.034+00', 'bob', 'assistant', 'note.create', 'limit', 'runaway', NULL, 'freeze', NULL, NULL, 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', '57138ef9e91d48b1909f755035e3ff5e', false);
INSERT INTO public.denials VALUES (23, 0, '01a2cdde-affb-7000-a420-e993814534d2', '2026-12-31 20:50:53.051+00', 'cy', 'assistant', 'note.create', 'authz', 'frozen', NULL, 'deny', NULL, NULL, 'sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0', 'bebd0cbc437e4d2fa6d4f4551d531ed4', false);
INSERT INTO public.denials VALUES (35, 0, '01a2cdde-f61d-7001-b3a1-64dc2102290a', '2026-12-31 20:51:11+00', 'ann', 'assistant', 'payment.create', 'limit', 'draws_down', 'amount', 'deny', 'bdaf2409e3bb61d4efdde54eb8494eb336c0db70573d94dcc73726aab2b72f2a', '6****', 'sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3', '49483dcf87c84dfd804e28cc7de8a589', false);
INSERT INTO public.denials VALUES (35, 1, '01a2cdde-f61d-7001-b3a1-64dc2102290a', '2026-12-31 20:51:11+00', 'ann', 'assistant', 'payment.create', 'limit', 'daily', 'amount', 'deny', 'bdaf2409e3bb61d4efdde54eb8494eb336c0db70573d94dcc73726aab2b72f2a', '6****', 'sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3', '49483dcf87c84dfd804e28cc7de8a589', false);
INSERT INTO public.document_chunks VALUES ('1fa0b2cf177025507199d24c04c66b73b2e46fc185684dfee6ae80e8c4fdd700', '5e2916427a004d909d8756d1e0fe1d5324e3bf48d7f8427a92024454997e01cf', 'page 1', 0, NULL, 'clear', NULL, '2026-12-31 20:50:53.145+00');
INSERT INTO public.document_chunks VALUES ('786ddbca9ac9e96e00f4e81fbe98c5462fb566bdbb4b542ed8a59545862d7ee1', '5e23c4c3561c60bec02f7dafc3a52c140dd986cd1d134b633d0a2f8e5a5bcbce', 'page 1', 0, NULL, 'quarantined', 'operator-1', '2026-12-31 20:50:53.19+00');
INSERT INTO public.freezes VALUES ('eae21bdcfb8caddcbee8befe28fd3eea', 'bob', 'assistant', '2026-12-31 20:50:53.034+00', '01a2cdde-afea-7001-91c0-3b85876262f7', 'runaway', NULL);
INSERT INTO public.freezes VALUES ('110c4a6de05cf9d3146b10af53442f43', 'cy', NULL, '2026-12-31 20:50:53.04+00', '01a2cdde-aff2-7000-b614-8eef4d706077', NULL, 'operator-1');
INSERT INTO public.held VALUES ('01a2cdde-afbf-7001-a159-f6ecb7e648a4', 'ann', 'ann', '{finance}', '2027-01-01 20:50:52.987+00', '1.sAYCIsJklF2TxuTu9OP2dWaVpVxOcLzKY2fYNHQEKEDY-nZg-LqKMbS8x7Kg_hhK2UnS1VNsIk71ECTK5UN3V0szrf_i47nw3KniBE-wEfvhVVzyl5-4LiCGeTSxF2RbDA4Luy_LWklf9GXy1rvIDNq4IF2RkTOm9WsQ1-vndYJ_J3pDHP62_TO5UmA1pJXqcZO-xOedK-fz_k9OjWQ237puFUF7ua9tUHwURGiTr4YjwiU7A4_0nc-IswiEZYizHF95a2-hI8vCijZGNSlTGz5Id50d91p6dkBj4reYP8PwW0-AeXtyYpnWd3ujkGpBbpwa89U3d-hBPpagxYGz9mNG96OTfM3Rv9jQamwvQZfu7KhJV-1Yg_hsfLDwfSiF9BLqbi6GDyojxI72qOuHk-7szuG4iaaWVHp_8q1-p87Iw9LYGWOkb3NHu8iLHFRXTkNg_x45xhjdFoSjChIjT3aIfQmkfW_-v1Yx1cSwaJYO63Kv4qSdca9pc3LYI-WYmtQ_fnbeb9lxmAm54yCf5VURszRLnsc3jIPP94pNvwhDhK12VmFrT7yovF0tKdB5l9BtZl1elemO0pmlpZisxsUqJsaeykVSmQhMEFf8gwhprNHU3U2vJtYf3cKmn-oDjFdXOpr_9fQCuKzdb3xmU3-iPLXUY9efXbu1pc7iY-LZTNVtD7baJlgQXkbCqRt-6jWrPE2ft1iMA3YH_r8abuelSUNIszdPRU-lfM40NeKP-OM6GJmSEZdiEf9Ct4xS4IsIY9AwTxDqPO4egL2pTzBZucgppvvvXKfEqFUa3U_7AIVJdCI-WtUGxcKYSgp1xDxsvb5T9IjnS-i_OxHfFw6Zvxavsr6683617h4Z-aBb4F2qItikGY1NLkpLwAoTVfk9QClzFAdqdMgW9cZ8Ddt2K0-KHYo63q3bwrZg8ssHxCMUzE8OJGacJtm48Y2WeVxWwbW3hWy6WDqvT732gLZ1834uuSVcJCz0YTumbCCxZT7dP8ubByWSwvxSQMSUVbkMCsOlCJhQf7E7p2wEXIJasDz0GQ6mGGAUdDK7-fDah4S06-pdTkKSyiPF59hlG_40bWp7wFQgF87suNbyueXHk0zEARTV6Dp2Vqm1Ps95LdyLdbshZhycWX2NDp1IutEKzh5EKyyd66KyAUdzZ-QW_KpkSucLz-FP0meGSshjqm6C3vQRJYXEKsmWTyLE-RhewiTUxWwF4qL4h7LrXQuSdHvyzX78gugtvHO1bST9ioidEffN3v2dHn1iHLlP3AmSb4zNi6I-65cyr6taRE-No6SUC8MXr5wVvT3rDCPELt2A_1e6Wj6W5bzLuWQf51gg1WYPx8DU_BQWTzv41oXzhIZGBq0A380izp6YuXkWmnI1YIaWOVGwXFx_05nl5B0LRIGpycho6ImfTUD3e6rPm3YIF9nWEg9UVtpMSic811_6t9vcKkhmjn2IWy7p1DK9XQPGMKxGf-HgLA39Onjq1vZY-FfJmDiSfXWlDdQUGQT_m-deqLo50XbGFw_sUl0SFr2n7_IBHVuFrGzOkpRnhu6SRyWqMBDaVH8m7XK69x0RDnatmqN25Uh9FT-0x7IH9A6z9sDto2G2');
INSERT INTO public.held VALUES ('01a2cdde-afc9-7000-a65e-19e7acf54001', 'ann', 'ann', '{finance}', '2027-01-01 20:50:52.999+00', '1.uHNhcnp1nWoLUByklR6x7edROrEgZEpRT6vt2CEDHHgh1pS5UFzPNWDSnzVfOdDk3gfax3ZL8kucIYziWhNrpbT_D2C-8jNisOn1KJYaJPsFvwqWFhDwNDccUkutPKZqLWtZEO26OuvpA3vQUsVDXIpfgVCKkkZmVy3r_H3aipZjQyS2Ck1-wusQonSXkSY6gO-9F3no8ZUzD6JV2jL7Y3m5nrU1-dqBR-zeG1E9zKjCfZT0znOsewuUifjsywEBhLbZO7JtyL9L5HmF9BKV1Vqn9sl2_C9T9rfEnr48wgLEfeMMDR--GW4PWZ4frihsxpsFnbR_Hso_5XqQjodzACqpOB4SLJixuZE0eQsVVA2neStPw3_Raz3mGlcj6Lbwc4v5YLo53G1KHf6DeKROAZp2-dv7Mly11VgWHJzWS0lQcADyobr1iph14V7hRReRw9VmOnK6kjoWvqz2VcFC6AVcCOjWAUxjg-rAsNJnOWdTyeLBpvejQmNRgOSmnuMD8pec6u0gyh7c-X1bMs6Dl2JMe18MiaFlFbEVqmp3GlhZ9TzXbn2fMnXMl5RVAB67EE6iZ3JoTgfRGr3LpQUIuKuyMuzkTqcaYuN6sMSLPlhZyjIrtlWk8YDF5cWvkVMXh1jL_9qughZYsEGIXFCj0y6SXnmqFuLxQmBwHuC3lNJ_MEbDr_wInb1E8G3PdsXGsyuEq103gupgwK98NEJCd4moy6j9KAAPHILyIKtQqJypU_4QWINBcG9euGv_KYkWqFi276ju7ouPfLmuNztIQ3R0ZpkT6d2zMFA685zCbrdejcgB3e5cGXx7EOm35hdEXAJGlrjjRmLS2SRgnJXCL8C-YzudxtzoAPlPVyJLNa9bc7_lM2eK9JnzinNmtgQD2udTgiiSGuzFk54YCC1yuzMPun-42t09YBJ_R4RjdrtOQOtF7leZahagd8C_DCd35p6wiQjx7tLkZCXjAlrUilZyQ7IuKun_WGmZfyB9J3pxSRis2CLMpa687D15i2MpTxUgMzfvNj9Ei8QyvlGcWYLA-LKK4FxdUORGYmU57NZoFkhUcpaGlPCeFrYil9vuJ4E89cuTW8lZPphtLIsOp-6C-gV3CC9OriR5zcn_vpBOe_3BmdV1V2JVFtDliv2hP5Fu6Qc4iKrBZagfvPp9Ee2s8yu1PKiGqTsKRjSZXu3HsU2kr50GRK_aWwPTzSYRDEB_aQ3DDNkO_4ioTSbu7Pzd3RoxICUb3lkIOmb4d_RqAqT5c_4Te8e9Nhc2M5B4hM1puyD-3SaOUsfFUuHp3CMfSf13XluyyQrLH-wCuln6rlB5KXIhvr9TY-EzEGL_sxJFTPTlf3jKM_IllcKXUVClciKOns4teVR-lRBtV1RPueEXrntzsD_f6ZlpJN2bdPVz5ZHo7cadK5uhQFsoymTTvN2-EzvAiMbtx3nyneEBpcPf4ij3_R2eNSL_ueHaKaU70utXIkATVIKIK0LwCKz4Ya1eHsMPAPxmL0cRR0oRmS6B5-I1obYQaNDGNmgURQr9maHxDzeI_AXXB3ysMTrbza8sUnHq_cPteL4Oi5TVPUxlmAlNHQB_bute6h6Rdsai11khnzrmJjrCzbK65AaQHcSpLuUwC049cnRr9CwNgbQ5rnzHPi_yGODQtAS-fhPipLMdKv4LbxvjZhhZCA_uYB-1wuV6Vg0YAp0vvTfTYU1W');
INSERT INTO public.held VALUES ('01a2cdde-b0b1-7001-9039-d3beeceacee8', 'ann', 'ann', '{finance}', '2027-01-01 20:50:53.231+00', '1.mNN6DNy1x-UVFiYg5I_q2N8ptFIruSjc_jkMEczVc7LeTeGFz0CpvxaqkYZgSG4Marhp9HHYqU-VtnNJtc4koJWjusejMhs5rcpanpK_gTg_wXEV-VF49qwKWS21MlhKk1NdqvO5RmcRPYS5nXStm8CMSAz3nCdBULCk3HuysoeB_vMTcaGElMg7uCzYSQVl1zGqlju1sC4WFIIutQOqwO5JUcYWaB67d1gju84u4zyo9wL7CQY2l-zupuoXDReZpRDMAAg05dZR196SqiMdCfkdrwxEKzqXfCDuIGfRkHdlP43418gR1EAW1M0dgmBWIB5uySBZ0-3KxofIaxyaXNSvN3ZRQyYZrWGjlrATZkYHi4-y8u_Jvpixtt5ZhltsgaaSOdc6az5QWQVjLUtpRMXhHUpbfqVP0081E901m0H2Q-97wNSxvkkKKtxfVgCoOIf4gzWl9f00v9QszCeJYMnxEYFenkumSVs4WoKZPJj1JzWMpnWm0K9Weudx2rphJYIK8sydYrZA7br7g8hLQdTsEa6YFrJPnoo_yxCWCGTTU4ZxNsEz4yYChHgajSeUgJU9NYu49EJMbpa6Jh6gx1ZWkrxZAGKbslBvDOt5KOe4IAR-_cuKFxaQnOrJ5MecdrBE66BZ3YjczeOTFAEPPYNwZBoghFOmRzD_4tQdUVlLvOtACc2cv3sODlNNi8MHyEGagLR9ONXvOv0k5VAfUixnj2c8bZEKrbf_KwSRCuebVGINrHZKEin_vBPZA7LB5BmjDDKf_W29sJ7XfHbtIYCb1oWKyS2tdeaSywwKdSq9aMpZdUL4n0dTwduH5C_oS5rIHuKWR8jCuM0baRnT0UbyobKqVLGvlWMKg-o2ur_e8Rt3qAbl4bcOCeXx9D_j_ULk13g7rsmiT1TlI-acNznJnW45POFw78zOIqxhTD97l6eFW3fwUFGbVipaQLo0LB9XcwXUz1VrJu2CYE9U4ekcZNM_aQPqPBZ26sowOTqH3Jw-qO9gSN_Xy21TdR1trwFMGWlkoPIigLIkgMMzAhwcxTdJkzGgVz7jbuDkB5wNvJMBG04BgPtKKN8jXIrZWUZIiVQvML2ve_Ycm3WuUddB0o2JcBHLPhvOxhN2fa70yH_T9p8y5Kbw7W9_E5NTDX3fjCM1aBzBRpQe1D-Fn5JHnnEPdAeOtyDWzLuYi3p_tG2wqwGGn4Z5kBXumn2O_ZuhxexdmTAg9MSrW1awKrTMQuLNW-ieCnpkJJyFW8dmCd0KiPxeIIqHNpLtqOsN6Sx-pRveJdJSxSmxfyywhy9EC5OHALzXgy0-8tiBXSyGGo-VSOsgfS3m88K1vLZGjjzfexBeLSeU3j6Xn8DklfYw916um0xfBR61a55KXNM1DszQQhgZTE5Xf97mIs8YkxcKI8iY_c33YNXFI41nCAlZUCyIUmldAPHiyB62tOxZ6jh6S34vp-rr7lpOFx18xCENOA7gf4aDi9tXtWXG1_dekk30xGlMSL_R7h8cudJr67xpl_Yl5xrSHJ3ICJMdKOG8crGkj3pfBpDpN6hiEWuJmcxvsKhoOfK7VaFmwH5PKh6WWBGqxmVC3uz2s64-97WKrhGWFPRY0TTYxbG29yxysI-46Cfr5p7SjjFR5Qn7rtu6eAx3wTZctv2QzzHP2np_HX_euNsWhU0QEICYHvle5_HuAgse6qxndwjAdyqteKgXpm2McAznJId15HauuKHsNwx36uRpdGaLTCrTy1jwe5fwDuhz5MrJlCC9zl7LUvfjEMhTsYIu7DHldaTI6hNW-0RXFTHPM7AC1ajW5xgwu8GP4Wracildd9gihbfYj4YABnjToIKypdtMVoAQIrDTKCdV3aomO75lH3KsCF_tGEPgQ1coOetb_OhEv8-21-dF_7uCOiow5TWIPmNWJXroGbK3XZMdblowhuBTEvxkdr7tlJjCYdCgMlyCvNFDQ1qv1rimu9p87kRdD7foZXgZXjhVCWZj1Dk7Nw0mU9gE6vPLRMpSsXIafphekslJ4S9ovZ_jc21GYgeLpOgYQlWTXaPUV3SoktxcUp38cIIzEgKi6qwWfWTOCjo2Dl1xMtdSR5y--en7xUcEempBIi1EcmXtrNXdBLXhnFTtDhBdfBtS4WVhUrFiJ8duvdBjr-BN9vU6wMQ2zbBuPIFZ_OVLXcQlWhmt58xMG70cAus0ltweP3tJHNe6blAb_vQuaUtI7W11gZ0vOiQ-yLaR90xN3Ov_kGpy61JOHFi7shy9BoFh10h6RQcqDrDayJEPYmFniPox76Iw5Qo1ed8jn2DmKOaaekOpbfzX4rmWIhVlqX4wQhtSUkKkhbPUUbHiql0NX-CkwkZzWcUwFHyE5WJhRXdY8nddd0E5TA');
INSERT INTO public.held VALUES ('01a2cdde-f43e-7000-a095-6174abe4b267', 'ann', 'ann', '{risk}', '2027-01-01 20:51:10.515+00', '2.TCFC7-jO4Bz9Bw6Nqxzqa5Y2v0njCOVBEKRL8rdjZDioIjr1EnkHX2TG76i8CT-vpPFrm3kTNlsCNn3W9BTlc0x37EV3i0GBhDNxZK9nZue4FPrTckpPStAQnT55qSjvjnIGTFxXozXCb1U2-huz3kSeF1_P6wWomRb0_pjSJpmEwgJVc-_Op9T-EjqmLyJm3-3vWG--tkgDgRxcDAkMI5ffzjhHrutiI4CrBtSu1g-KxWO98MFJ_-ErqE1Km3Jvuif2wm_cpiuYLWHwN80kYlpHEvkfByLMWFqfAeTFV64KBxYJRomrV-truqzui2E8HyuGK-BnKnDokD2Ibix92qqjtsW0ipHMPD6-gw_JkvTBESZUSOuknkuAuXPqjv3kNKQvf9Wi13g-4su-tHu7H3-Q6nRi1JNdBEDHHOdkAozgAF3PC2ENhxEqLZLzD8jPxN8_kHuxPXpCLSBkkdtQG4FdKm1NUOn4QyBVTCzXLreadbQ4JK3KeCx-oZ0dwhEAiCpCChkPqqV-UU94EqDOXVx00fvjm74K4nxnHvhZWp3UyjujOf2uFAVZjpnIJaJkt4ROVvnFNmWIq-ws2e59AvZ_zGDBbDoQuBJg7MzbyIg1Yv5MgXFQdDmiWyQnEisAtE9WSH7G1soJbp2uWPL3f-EWhqySAgdpWdt_q0zUkEzye4USxoSuJBUGeyi751vc-PU-WJPJVg3_Y2oCJaCpN5YDXSfoRYAYnkhGrDKKM2cSNIUdRR2IprCXqIzsdPiBz1xSudW5Tnx2UJPr35Q-NXj-88Gwe5wS1uiBYCxhIn3b0_-vgJK7Lfbm7lhKWiMJC9vp_S3_BXsHoCuPVrrVoAyYCcs13WKWPVAGgCDr7RFskDSOlMLIYmTOFac7Qr3WBSbmLzFgDShbviJsR_5qMapzrJhxHqWmm5peW-batjNvPy-DzTLRG3F8jnJvLp17V_Gq58Hl0VHIeOdOR_VqZS1ClwCvwWkj78y9CwzQxr5QiyIsty9k6XniRFO9Yk8Rwwrxu0uuC2DDrQ-fFsWyHYWlpgMgmNLRmWgV9HgqqIzDYoxqb_cilRX8jgbeHOC_gQzj0gfrEmQB1dstkSPsJEciG2LrYCtdUhlEb_BnK5Hqqz3BrwrGfy3AxsN0xBsyJTGZy4HnP5ey2_Hm9p16tjcgkgWdCw9oICcEbyjugREBJID2lGypbdyFnprMt5-LdMt4p4vY_YOTphKtEI7FcWHmUcGQ4X31bB7B3zIdT-QUkZuEGJcnNVqit4M__7dsanfoGC0PE5axZKymEZaoCvRRcEGqLCKh-LxuH9ZhEjZZsMiDU1z5iemFut5Kzn60Fs0vImQTSEkx04DyCnX0Smd47rlfkiJgVmeGqdm6iM52rKMUsaalm5nJiF5ggHp9B7V6gzsu5CsmG1PGqXNzPVQwCdZUCgvLP3bWzpnlrERsgQqHPi57B0-BZlwf9QZbRHSUcNJhf7eJ2Smf6mfzDP08UHrgUNSnkxDz1PvoY2DgthzOrwah3etya40PClx37sKSZt99jC4DpPwT4FoKcDcDqm57nrR80T2XutqypyfV06AeedXrdbqYwaH8BGb4Lz52C4TGjCsc4FvQTZTuSGrWyXkkhYmn66vxj0hzpbvYpQ8Qbj3pD_6-uidHQzADfRCr35Ref_kI1wK2SOPsSQuyRG9nzVmn0pD-pNT7hqOVBIe2rE33oL9HrUpIHVgzJBSYlXCswurA8wJEB8cUGJ3AeZ0dSAJqpe2nUKc5zv23oS1sLizplIMhGvkLwpSlaud2X0JAu6cxh1U_EFm-vOMgQQmS85sIDVcQYlNHr583bUa0RyAfYAGHs5Y_tywWlbyAXcPhpr9SS9NC-f6HzCvmYaWUj7WuR4dAyioCpEzC3pt_LzbUzpOL4OcdRFI');
INSERT INTO public.held VALUES ('01a2cdde-f49f-7001-99a8-e985d19a3d3a', 'ann', 'ann', '{finance}', '2027-01-01 20:51:10.612+00', '2.HebSRkQ6ndx-rhR71thVRS88224GyZqwcWWgSx2wG26kqEDebLIxUdEcCcCmop34VIWJaVGDU9OM3-QJ3rMMGF70SAGTpcSm4mPpsQlcitzKHpAOCLd7rcxAOY1j0y197abj7XGacpnqHd0yoIn5IC3De4X7LLEj7r0FxlJ-Ecyusj2bATbbuGUNq9H_P81PL-daHTHeHU8hEkoQhRc6xCi2UvA5joBJBtMAEUnIXYArQlzX31h3gQcC_mSb-YyKXKt5U9caaNa8RVDlmkEuEAoP_ehUDdk22Ns1X2iLQApXZHlZCuuJcZ1mh6cI3fzo6y6x31aOo0nwozZpdn5CzRpP4jnD241FvTk8wiVxUGBn0OGpkr0-cMfcrktyPoaKf9_5vresCIV3aYX0rmexHYSL-rNZ7GAL75eRk2K7jfE9eWJTmztj7IQZ-j1iRVjla7JAbbc9foOLmmH5MGTkqEjdyenZZ1egCrMcy5hdwOhwTlrzDRe6hP0740N-Rfu5Y7XIFFEAAqkFIQnHgbiym9BN9LMEflrZTnSoCBRP-6_x-hnrwJX6mS4Ifz9BytDofJy8MxzPK1u9NxW8rhGZlrXZc-M7yQW7yFS6RSnc_8Da10jsq-tLAa__d7GDrd1s_WRXf0WFADOhvkS7rjOb4LJuqpfZb_zwKNJAbys__MTcKD7aTV6Xy6xrwcSKNVkpfP6UzM2g0_GcAR0pBdkYxqQXaDfWdHDwZgEo77wFt8QSEB95LZd-G2SoXUR97CLthU5xqo6s2aoJ9kQgS8cwMHT-AKhfiPw2aQ_sfgyc19juEzKc46ScM1qRzAu_xRkKM0lxExaPl_qMy_hdp-5cRNwUvmXFFlOmRpEJ6U_mki-XflzRJyGANFkWljKWgm1NHjg1GnHqMrVF4KQksSeQbWs047YEYKHtXviLbjN01ZK9hzN2wg1R0hDIPyX_Dx5rosYSVWcFTN6JFrCYXHqvqwChqb6sDE2TRQwZEwnzneix1ZUf96Sm0S_LPOMqU9Y-7JEXq-JtipZ1STblPRf4QEgleBGrLvvrs32I9x_JQ8-dPAnLgLh1tR4jz3aFNoez-BidkZjjszxo9rM9cPoSJ5XMZCoTG0YjcgHiZCML8gc-KR9Ab7t0zuwlyLtLztoDz4Mah5-qb9QdkXIayaD_FIYUkMiSQT-NZlCo19crkPgVpaA-VgZAwkGtQR_9JSSTyvWZD2rMtUZ9yseKn5_KL8zT1BQwDfkf2-9PqmeVF43_CdrIJEGE0aOQW0X18RseTFZcFmoyAUnCzwAjKlOJ7dW_UoJmkjtsvGvYAPTDSg67d_pkQ25winP_CYI_WukZZ10TTO97Ogr7lYwBX4AlhAHjSTNbvHCGQNQOycchFSf_I96gVxWCOKPHv8Q00IsvyB_YjRSa0ULMnU_-Lzw3ZP0sKuo2X9n9Ta4u-fpjIqkLDaVLB5xWxpjhNMEVXLCjCypKtSud6qNw7emmbYOCChT6b9nq_znLQI3JQqBWS2RB0NMhP8WgP1tPExF1WIw6GgV6IJuUctws3SFMQk8ZoVMGT38EdsASSNN0ZbAbGxtzhA8-B02IsGOnVQLhQhhQua3GgsrYqwsYea_BUD35Dd5x16ZTyVtXcVvabIiswSB5tkSuFmJiKAaJEkxrrsIhd6n3yyctFM7OOE5DpI3XTLMCVBIF9fsMdivXpEpcRSncn-fi4vguea65FRRqM-C3DZ_Y6N3HW99j8skj-8RcXRP9KG8vV-Gam-zALVNY7Q3TrghyZmkEC_3ocjfOqGKvwJIFz4L_Mb1o8lcFrE_T0npcA9NQrRxOZuA_X2IuDuVrCHPgaar45w');
INSERT INTO public.idempotency_keys VALUES ('77234e4c8235a2aaff48030c346f10d24f4431410f83cd7f3784487a7ae00e98', 'c5db62d83a8840489755f62b647ac83380797b91247c5df1afee3d62f898a0cb', '01a2cdde-aea7-7000-ade5-bfe3aa7f6177', '2027-01-01 20:50:52.698+00');
INSERT INTO public.keys VALUES ('hash', 1, '\xd1e10c80886f26c5389dfa41c623bb4e9ce495cfe14374e6478f6dc9207dbf706cc8270042febbd720249f766d62f6b73fda27d8e8f68a1bb7b461ce');
INSERT INTO public.keys VALUES ('encryption', 1, '\x8dcecd76732d070aaa23039d1823a58371fc5167203f394d33bce5a045f946c1837e1dcdfaa8347ec42a4243cd5d6e94157ec0908211b31d67f6e9e0');
INSERT INTO public.keys VALUES ('signing', 1, '\x6fe6592716148e1495ecf7d064c1be8e68e2129e02b5754808f2d71caa77aff0ab191611e95d51145d13caf60554559f14eed9118b7bd93c3e40fa5b');
INSERT INTO public.keys VALUES ('hash', 2, '\xb42441d6a682475c0ba62bc62d4f93351cecf1125e63385c648091b8e530221e8899bc14143e5ddf2101f3193d9e4bf00fa51cf59b555bf8108e8ed0');
INSERT INTO public.keys VALUES ('encryption', 2, '\x4f328a4cc085600121da919424483fab1a9368092e5822a9e3daab3507d1a9aa424188437b45b153482ba508f08e088818a9b5fba344a47f1e9eecb2');
INSERT INTO public.keys VALUES ('signing', 2, '\x40d5b99fd817014c88d409b454db9c81c32ceb27129b0a6945e3ab0acfd2e653531adc4c8ebe191e25d5f8c9aa6ca65dc57698033dbbfada0649ec58');
INSERT INTO public.log_entries VALUES (0, NULL, '{"format":1,"type":"contract","at":"2026-12-31T20:50:51.996Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","previous":null,"how":"start","actor":null}', '\x0ef1fe7cccffe05991cf4728079787e094da129a5ab3e04606e0a07bd4be83a9');
INSERT INTO public.log_entries VALUES (1, '01a2cdde-ae1f-7000-8380-1c5a0fef842d', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.551Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-ae1f-7000-8380-1c5a0fef842d","actor":"office","agent":null,"kind":"service","action":"quote.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"quote","id":"q1","version":1,"hash":"d2c0df0a7c476e7791df26ecdafbab459ec2a0603b0758c23c4a872386b374c6"}],"trace_id":"9bff5ac3c34541119a66ea4ea7162f95"}', '\x7d1d0d007b2c9f56db1ce2a075fac5678839b9bbc77b2b26833b298112c1122604504263a9673eab39bf85affdeaaa4c4561ee8ed6b6ccd44c3c010e77dccbb5');
INSERT INTO public.log_entries VALUES (2, '01a2cdde-ae66-7000-8312-fd818bf5ebb5', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.643Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-ae66-7000-8312-fd818bf5ebb5","actor":"office","agent":null,"kind":"service","action":"quote.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"quote","id":"gone","version":1,"hash":"887f7553e27cc68be3623da1744673fcd7fae224e838165e7197a0bd2ca5234f"}],"trace_id":"3095bb199c824d1cad49608d1ce27468"}', '\x779bfdcdd3da9c0d6b328de1cbb2a5ff359f9d8663bbf8059d5148ac70eb338d');
INSERT INTO public.log_entries VALUES (3, '01a2cdde-ae7c-7000-987f-e7277db34acd', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.661Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-ae7c-7000-987f-e7277db34acd","actor":"office","agent":null,"kind":"service","action":"quote.delete","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"delete","entity":"quote","id":"gone","version":2,"hash":"887f7553e27cc68be3623da1744673fcd7fae224e838165e7197a0bd2ca5234f"}],"trace_id":"e5f418649a714c4fa2b4c19ae8c873ba"}', '\x60da82b7d794cba9daef8337d9977ff4b006c374e2f215ecc704bac6454962f5fc4aee78eb1f792640854833b04e25285850103f5acdd7cd8564c11f002d6c09d6a3d9e7dff2ace112ec7765a76f1bab6cc7fb21c2cc5d410d496f8075ab41e8');
INSERT INTO public.log_entries VALUES (4, '01a2cdde-ae8e-7000-8265-c682b52b57da', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.683Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-ae8e-7000-8265-c682b52b57da","actor":"office","agent":null,"kind":"service","action":"wallet.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"wallet","id":"ann","version":1,"hash":"c0216e4e483612be34537627d2a2609ac218a8e222d77b1adbe9b2d431dedfdf"}],"trace_id":"161b8842a6904c98919bc45968f18350"}', '\xf0cb0be4acb7f189308f1a61bd1a79b2a3970901411774b43edafe3e9f495d9c');
INSERT INTO public.log_entries VALUES (5, '01a2cdde-aea7-7000-ade5-bfe3aa7f6177', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.698Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-aea7-7000-ade5-bfe3aa7f6177","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"payment","id":"01a2cdde-aea0-7000-984e-c29c2130d752","version":1,"hash":"4f3f08194163ef59fd1edbecd921611c1b46f1f2489ad6af3163ed4bd6970b96"}],"trace_id":"109cde2e662c44ff9eeede712147b3ec"}', '\x9cafa6f105bcebede502e28cee1a40ef7e4129935a5572e15833e85b1cb236cdbf20c2410ee99d09b411c752bde8cea7f7af0cae1a7177adc9cd37d516a0f8cb');
INSERT INTO public.log_entries VALUES (6, '01a2cdde-aebd-7001-a65a-1dfead9d793d', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.730Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-aebd-7001-a65a-1dfead9d793d","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"denied","dry_run":false,"findings":[{"stage":"limit","rule":"draws_down","field":"amount","effect":"deny","message":"amount is more than is left of quote.cap.","value_hash":"2117ce0da82941aa580974339ff69709ab6f19e9de9076250caa71e751b831f3","value_masked":"5****"},{"stage":"limit","rule":"daily","field":"amount","effect":"deny","message":"The sum of payment.amount is limited to 800 in any 24h. Propose less, or try again later.","value_hash":"2117ce0da82941aa580974339ff69709ab6f19e9de9076250caa71e751b831f3","value_masked":"5****"}],"findings_omitted":0,"records":[],"trace_id":"0f5f541b8ed64f36a0020e33dd6fc70b"}', '\x53ccc3f4e2d476b2438854e41cd7370607fe81313ef17f3c9ddda7bdc55a82db');
INSERT INTO public.log_entries VALUES (7, '01a2cdde-aed2-7001-925c-98b24f2b9d77', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.750Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-aed2-7001-925c-98b24f2b9d77","actor":"ann","agent":"assistant","kind":"agent","action":"spend","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"receipt","id":"01a2cdde-aed2-7000-a860-c84503de838c","version":1,"hash":"d278188cc0490cf875efe7c33df987cd8e0cd4f2320751f726b0c6a733dea060"}],"trace_id":"6c7f0029d7964fb48618011164a3e909"}', '\x3c14daa96a5173cb01970ab3938be691c35dd9dc84ebdbccb65e1c11437f347ef941b52c394da71e577d2986f335319b04e147520095da961e2cf205d9f719648729c37cfe28c779e8affc478b7a90f4f8acd1353ff113089ff04b6ad88b0a23f40ff520ed6a1756c0237a4502fc9303e211550478cabf458fd152a229a80811');
INSERT INTO public.log_entries VALUES (8, '01a2cdde-af08-7001-8713-e7645610b75f', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.807Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af08-7001-8713-e7645610b75f","actor":"ann","agent":"assistant","kind":"agent","action":"refund","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-af08-7000-a926-d07807f8779d","operation":"psp.refund","hash":"c09b54f889958e9bba07046082aff6de0a57797ea49d010ef114353dd342aa8f"}],"trace_id":"c50673b169964bd684168fcbdc477297"}', '\x4802743b1e13839ce298be276c7bb6574d906cc8fde3261594fe099be785dd06');
INSERT INTO public.log_entries VALUES (9, '01a2cdde-af29-7001-aa7b-f81f1f4c1b5b', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.834Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af29-7001-aa7b-f81f1f4c1b5b","actor":"ann","agent":"assistant","kind":"agent","action":"send_letter","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-af29-7000-bebd-1a369d363400","operation":"post.send","hash":"5bd4a6e14c590043b6077ec8faf168b69c219e449339a6fc3e11885363596c53"}],"trace_id":"bc0cf455489d4e55a79feb904f2f4c7f"}', '\xdbbf933dabcb9a616915a4e87165854a1ee3ba020a6ee1cdea72710c16b7ad77e733eab27d2f75a81c7ad4ae799eef20c058aa915fb149caa202b8ddf596e71e');
INSERT INTO public.log_entries VALUES (10, '01a2cdde-af08-7001-8713-e7645610b75f', '{"format":1,"type":"call","at":"2026-12-31T20:50:52.852Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af08-7001-8713-e7645610b75f","call":"01a2cdde-af08-7000-a926-d07807f8779d","operation":"psp.refund","state":"succeeded","attempts":1,"cause":null,"status":200,"by":null,"response":[{"field":"id","value_hash":"c88a90921ef03ce0f8f837136e3caa63dd0ab9fcfcd7e4412a4ea89b54d72967","value_masked":"a*****-*"}]}', '\x149ddc494148e73126c6078152d62aa188d3e965473508d7726def97c75eaf46');
INSERT INTO public.log_entries VALUES (11, '01a2cdde-af4b-7001-b42f-c970b0847e6c', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.870Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af4b-7001-b42f-c970b0847e6c","actor":"ann","agent":"assistant","kind":"agent","action":"send_letter","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-af4b-7000-9d5f-065610f77d0a","operation":"post.send","hash":"d4fa176689e49812b0a111f8456e4d38c25afa597dd8df85e08813c56182ff8d"}],"trace_id":"b7e09566e5dc4d50bcc075a67088baca"}', '\x5d435e3787b69e7d4ad174f8077e7635e01034340736261b01b73ad1da07485684eee4ff85f99123ce8162038606f02b278cd604638b4e53c2008ee3014da6f8fab6c98142a31a578dbf7c7dcea9d5d90489c581ceca69dcbfb7876c27a23032');
INSERT INTO public.log_entries VALUES (12, '01a2cdde-af29-7001-aa7b-f81f1f4c1b5b', '{"format":1,"type":"call","at":"2026-12-31T20:50:52.882Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af29-7001-aa7b-f81f1f4c1b5b","call":"01a2cdde-af29-7000-bebd-1a369d363400","operation":"post.send","state":"succeeded","attempts":1,"cause":null,"status":200,"by":null,"response":[{"field":"id","value_hash":"6c0aee6a611da268d845743cf8aa27fd86b6a5d78178ae46fc9df7f383d96cca","value_masked":"a*****-*"}]}', '\x59956de24872449e2f1ae49eccd890494fa71f98f10fac025d2cb2407356bf89');
INSERT INTO public.log_entries VALUES (13, '01a2cdde-af5b-7001-a6dd-b7a74e1cc066', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.891Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af5b-7001-a6dd-b7a74e1cc066","actor":"ann","agent":"assistant","kind":"agent","action":"send_letter","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-af5b-7000-8c9a-f41d8e785fb9","operation":"post.send","hash":"2b661a0eddefb313476ca3dcdbfd817c03fc593f990b36125c7e553fcda5648d"}],"trace_id":"aa83b99510a04e16bd7ca12b49d5a163"}', '\x478ace9ca648c3b87064022c2ce14ae7c3db88a132397f20317dd46cc5672ac2b850ca3fac40112bb2c08499a699b474e6c81a720659909e4147ece057b378b7');
INSERT INTO public.log_entries VALUES (14, '01a2cdde-af4b-7001-b42f-c970b0847e6c', '{"format":1,"type":"call","at":"2026-12-31T20:50:52.902Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af4b-7001-b42f-c970b0847e6c","call":"01a2cdde-af4b-7000-9d5f-065610f77d0a","operation":"post.send","state":"failed","attempts":1,"cause":"status","status":400,"by":null,"response":[]}', '\x1465db8ff324fc5539e08a9d06af7ceb23dfe6b4c541dc1bb822ae001070ebad');
INSERT INTO public.log_entries VALUES (15, '01a2cdde-af5b-7001-a6dd-b7a74e1cc066', '{"format":1,"type":"call","at":"2026-12-31T20:50:52.924Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-af5b-7001-a6dd-b7a74e1cc066","call":"01a2cdde-af5b-7000-8c9a-f41d8e785fb9","operation":"post.send","state":"unknown","attempts":1,"cause":"status","status":500,"by":null,"response":[]}', '\x352922df1740e6074c29283036511e57889b9774d9b2adf077bc8688c6a440c11d67088466facdfddd8b518dacabc43356e4521132c8c769488375b431ef8866e6ed11eb766707d6501e63e1fdd5bd0128c8634acfb43d669ace8776f1425e0be2de207a851c09c2d7be7dd42b83d8e26e7f91c2cbf15517234488eb568189972dd003eaf752382e334e7c64709a529192c30e13abf6c6e5bf56b1aa6d4e9246');
INSERT INTO public.log_entries VALUES (16, '01a2cdde-afbf-7001-a159-f6ecb7e648a4', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.987Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afbf-7001-a159-f6ecb7e648a4","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large","field":"amount","effect":"confirm","message":"The check large asks for approval.","value_hash":"702a3f2bd5dafc562682cad387f2dd4aed854352e1650c0264d84bf54c243edc","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"1f32d394abd64dd984b29d3daced33ab","held":{"user":"ann","expires_at":"2027-01-01T20:50:52.987Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":false}]}}', '\xcaff9c6decc9df85aa3ac14b87d2ab498f0a797b4d056088a18bd70aa01787a9');
INSERT INTO public.log_entries VALUES (17, '01a2cdde-afc9-7000-a65e-19e7acf54001', '{"format":1,"type":"decision","at":"2026-12-31T20:50:52.999Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afc9-7000-a65e-19e7acf54001","actor":"ann","agent":"assistant","kind":"agent","action":"spend","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large_spend","field":"amount","effect":"confirm","message":"The check large_spend asks for approval.","value_hash":"90a07b3a0bb4b484ec27242a560fd49bb6b9153663b2971c3ea0966ae178d5f6","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"e971132438434c56b9280128650d5dc0","held":{"user":"ann","expires_at":"2027-01-01T20:50:52.999Z","holds":[{"rule":"large_spend","message":"The check large_spend asks for approval.","approvers":["finance"],"approved":false}]}}', '\x9f7b7ba2e0d5d2b23398597021fabf1d421c4ed5741efa996ab6b00ec6508affd3d8d7b25b69326f636596dd2eaeb9e706d8ea9ba06d94fa312334556fb68663');
INSERT INTO public.log_entries VALUES (18, '01a2cdde-afd1-7000-baf6-8f4fb939bc88', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.007Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afd1-7000-baf6-8f4fb939bc88","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large","field":"amount","effect":"confirm","message":"The check large asks for approval.","value_hash":"2752ca9f90f865614e3bf60c0eb65d1f6c7cc381a3d37d53a365605e670f782f","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"704d6a75f2ea4783aabc7175e5a72c65","held":{"user":"ann","expires_at":"2027-01-01T20:50:53.007Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":false}]}}', '\xcf30a835ce2ce5e03869b8eec5ff6e5b73d533d7f5675982ee592de5f33796c9');
INSERT INTO public.log_entries VALUES (19, '01a2cdde-afd1-7000-baf6-8f4fb939bc88', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.016Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afd1-7000-baf6-8f4fb939bc88","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"denied","dry_run":false,"findings":[{"stage":"approval","rule":"rejected","field":null,"effect":"deny","message":"An approver rejected it.","value_hash":null,"value_masked":null}],"findings_omitted":0,"records":[],"trace_id":"3e8d2dd2fdd34e1e8e097b7b9d76ee0b","held":{"user":"ann","expires_at":"2027-01-01T20:50:53.007Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":false}]},"review":{"verdict":"reject","by":"finance-1","rules":[]}}', '\x50784afb85bfd8158146e1458de3691e963a3b749035f21502ec348a91b7f3611a8d8ad6de50a42b0ed71d18de19e5ad4371fb73fb9e5ce47d204b2ace35b333e67ab5461573a9849ecce5f820488e4c993190e6b1ec71547ce58c02e38bbda9');
INSERT INTO public.log_entries VALUES (20, '01a2cdde-afe4-7001-9e4a-309274ab662e', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.027Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afe4-7001-9e4a-309274ab662e","actor":"bob","agent":"assistant","kind":"agent","action":"note.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"note","id":"01a2cdde-afe4-7000-a296-42274189d528","version":1,"hash":"41b601f3ef38410ac542083b6a4b42647fb077c370b799be691d4a5f356d972c"}],"trace_id":"186313b9e07043a98f50d162e6dae890"}', '\x7edca42af8856d1b4f23b9758727cae039d34b339ba564c1bbc0d5a6e6bff80b');
INSERT INTO public.log_entries VALUES (21, '01a2cdde-afea-7001-91c0-3b85876262f7', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.034Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-afea-7001-91c0-3b85876262f7","actor":"bob","agent":"assistant","kind":"agent","action":"note.create","outcome":"denied","dry_run":false,"findings":[{"stage":"limit","rule":"runaway","field":null,"effect":"freeze","message":"The count of note.create is limited to 1 in any 1h. This agent is now frozen: stop, and tell the user.","value_hash":null,"value_masked":null}],"findings_omitted":0,"records":[],"trace_id":"57138ef9e91d48b1909f755035e3ff5e"}', '\x9748c848d819643004713096a8f9dd94fb093177cd64647cace432c736fc0c625e9d62e5ad4a5e6a6f08c9d56cd3c3b59c7b89bfd627c4c1253fe6fbdde933e6');
INSERT INTO public.log_entries VALUES (22, '01a2cdde-aff2-7000-b614-8eef4d706077', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.040Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-aff2-7000-b614-8eef4d706077","actor":"operator-1","agent":"console","kind":"human","action":"agents:freeze","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"trace_id":"ab722adc7dbc4725bc56b11aa5a962d3","freeze":{"actor":"cy","agent":null}}', '\x1281af188f4b6a8554542f5122479a1aa1b028d19ea4be97f8abbfcf2d65ce93');
INSERT INTO public.log_entries VALUES (23, '01a2cdde-affb-7000-a420-e993814534d2', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.051Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-affb-7000-a420-e993814534d2","actor":"cy","agent":"assistant","kind":"agent","action":"note.create","outcome":"denied","dry_run":false,"findings":[{"stage":"authz","rule":"frozen","field":null,"effect":"deny","message":"This agent is frozen until a person lifts the freeze. Stop, and tell the user.","value_hash":null,"value_masked":null}],"findings_omitted":0,"records":[],"trace_id":"bebd0cbc437e4d2fa6d4f4551d531ed4"}', '\x2d4dad5f94a2979a285d0e7b44a2e057e600bffcb1892fb82a94edfe206b70763df271436d85cf3d82a5a52209f8fbb9fec110d94c7e9ed2837d7b4318d2224b3d596ee86acb998e2b7d1941df59ed692c8adeb1d73be4611656f8db3357e5f7304abf383083800f83a6ef64026ce0a1fbf6e8bbb7ca16826bd4cb6423144504');
INSERT INTO public.log_entries VALUES (24, NULL, '{"format":1,"type":"document","at":"2026-12-31T20:50:53.190Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","document":"786ddbca9ac9e96e00f4e81fbe98c5462fb566bdbb4b542ed8a59545862d7ee1","state":"quarantined","actor":"operator-1"}', '\xadea559e4fd3135aa8e7fd3a298a00c635a8f1bedec8d4070a5f1c369a4330ea');
INSERT INTO public.log_entries VALUES (25, '01a2cdde-b0b1-7001-9039-d3beeceacee8', '{"format":1,"type":"decision","at":"2026-12-31T20:50:53.231Z","contract":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","key":1,"decision":"01a2cdde-b0b1-7001-9039-d3beeceacee8","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large","field":"amount","effect":"confirm","message":"The check large asks for approval.","value_hash":"c352a09413f1f06166dc55c5188b369e66296a4f8163776fa347a1907f492279","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"4577922542324c59ac0435d76aa13f90","conversation":"01a2cdde-b08e-7000-ac77-4c069cbb83cb","held":{"user":"ann","expires_at":"2027-01-01T20:50:53.231Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":false}]}}', '\x85ff9c44ad3d827af4fc122b2b87869a184470ac2e9e4af3897ccf43dd2dd50991caf59da55dd2cd4e4fbc2e5d69a8e4d638281fecd24a73df668886baab080b');
INSERT INTO public.log_entries VALUES (26, NULL, '{"format":1,"type":"contract","at":"2026-12-31T20:51:10.335Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","previous":"sha256:4ebe06945ca037096b4b5cae20939ebbf4626c621f470a59f77d85127dbb34b0","how":"publish","actor":"operator-1"}', '\xa6162edb322ac5ca62126d90dfdfb38e6799ae67bbbfbd1efa5540f8fe8073ec');
INSERT INTO public.log_entries VALUES (27, '01a2cdde-f3df-7000-a92f-6061c928e4d8', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.418Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f3df-7000-a92f-6061c928e4d8","actor":"office","agent":null,"kind":"service","action":"quote.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"quote","id":"q2","version":1,"hash":"5f4d8307c82bbf309a6eb35ddab0dd5f3d8826060bc2b4f264f55142dffe6747"}],"trace_id":"699fd120d6df46d7bafc44dc40fd0bee"}', '\xcda8c17004edd28988451e992fb3f0b60440333c70b3d220169f7883284d1a70153e8da36bbd6a593d60501346b69b10e60bfef3f3f82e9d1a16c836d1d55e21db8c45f83b87faef77e791109292c411be7db366400ce798abf59364c639274c');
INSERT INTO public.log_entries VALUES (28, '01a2cdde-f3f7-7000-a389-7ae86ad5a232', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.454Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f3f7-7000-a389-7ae86ad5a232","actor":"office","agent":null,"kind":"service","action":"quote.update","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"update","entity":"quote","id":"q2","version":2,"hash":"5f4d8307c82bbf309a6eb35ddab0dd5f3d8826060bc2b4f264f55142dffe6747"}],"trace_id":"7e6940c3e4ae443c859d370affec75cb"}', '\x7fbd8ed5e17989819d7216410618cbeb224445f9247e2ed16deaba64f91fc8a5');
INSERT INTO public.log_entries VALUES (29, '01a2cdde-f41a-7000-b54f-57090f8963f3', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.483Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f41a-7000-b54f-57090f8963f3","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[{"operation":"create","entity":"payment","id":"01a2cdde-f417-7000-a075-7f6654d46b60","version":1,"hash":"154d79032e5cda51a81ea4f350f82108cfd81b08fa5ab941816050ad5e9be8d4"}],"trace_id":"56b423afe6cd44718b6ad4dded8823ef"}', '\x6167d70e1c1fe4f14e367d57c03df6a719f6528130be1e2144c75f54e396da9e7db2ea72c74eb3fc7fde2322953a995ed1f6835f2f3cccc89d4450873178c9a2');
INSERT INTO public.log_entries VALUES (30, '01a2cdde-f43e-7000-a095-6174abe4b267', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.515Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f43e-7000-a095-6174abe4b267","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large","field":"amount","effect":"confirm","message":"The check large asks for approval.","value_hash":"cc3e2f827a136bc2a3a35e8a6fa06dde9c3dbf4cde23e1f46c0343bcfda6a832","value_masked":"***"},{"stage":"check","rule":"very_large","field":"amount","effect":"confirm","message":"The check very_large asks for approval.","value_hash":"cc3e2f827a136bc2a3a35e8a6fa06dde9c3dbf4cde23e1f46c0343bcfda6a832","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"ec4f3f36b54e451495caa0475a735079","held":{"user":"ann","expires_at":"2027-01-01T20:51:10.515Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":false},{"rule":"very_large","message":"The check very_large asks for approval.","approvers":["risk"],"approved":false}]}}', '\x9e9e7c3d0cd15a75bc53f1abc1213dec4399ecab5d32fe04698848b08faa502e');
INSERT INTO public.log_entries VALUES (31, '01a2cdde-f43e-7000-a095-6174abe4b267', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.542Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f43e-7000-a095-6174abe4b267","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"pending","dry_run":false,"findings":[{"stage":"approval","rule":"very_large","field":null,"effect":"confirm","message":"The check very_large asks for approval.","value_hash":null,"value_masked":null}],"findings_omitted":0,"records":[],"trace_id":"f20d31d8b11242e3864d0a1336736ce8","held":{"user":"ann","expires_at":"2027-01-01T20:51:10.515Z","holds":[{"rule":"large","message":"The check large asks for approval.","approvers":["finance"],"approved":true},{"rule":"very_large","message":"The check very_large asks for approval.","approvers":["risk"],"approved":false}]},"review":{"verdict":"approve","by":"finance-1","rules":["large"]}}', '\x9cc52b76c69d486cf2bd22ab105aa33700ab44c01dc03d0a3e836a143e469401a0b7d8673bdac57f6c3f33df67b3b8ec8af06858b515761b4ab0555d84b18cb79314502dd378cc61d58fb3d6593f64c460925c23b135df7ae98d4d267fd102c7323ac85e5182b6ff834378f2eeaba6ecedddf3f478665abf8b5872e19e07f5847864f1007726bcebb2a420cc450161ea58c2177daed975e7087468b810d9466ee45ffe7b940d047cb3118c61616f26532c954e39c712ffee1dffdb4afe90cbee');
INSERT INTO public.log_entries VALUES (32, '01a2cdde-f49f-7001-99a8-e985d19a3d3a', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.612Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f49f-7001-99a8-e985d19a3d3a","actor":"ann","agent":"assistant","kind":"agent","action":"refund","outcome":"pending","dry_run":false,"findings":[{"stage":"check","rule":"large_refund","field":"amount","effect":"confirm","message":"The check large_refund asks for approval.","value_hash":"faded12686263a597831ae007216ac70cbc3b07a21a834c7d58db480c859f6ed","value_masked":"***"}],"findings_omitted":0,"records":[],"trace_id":"e3bbce35dca84c54b835ed2c77bbd202","held":{"user":"ann","expires_at":"2027-01-01T20:51:10.612Z","holds":[{"rule":"large_refund","message":"The check large_refund asks for approval.","approvers":["finance"],"approved":false}]}}', '\xa7798c27bf9baa082f06befb10ddf36587915f2b9caa8d27769d66a17ab22fc1');
INSERT INTO public.log_entries VALUES (33, '01a2cdde-f5dc-7001-96f7-e50bf5d8b64b', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.939Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f5dc-7001-96f7-e50bf5d8b64b","actor":"ann","agent":"assistant","kind":"agent","action":"refund","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-f5dc-7000-a5e3-50ccc75acc9f","operation":"psp.refund","hash":"a9931a5cb09459fddd164a1f2cadf8a1db7f0572ef506991dbd02ee6654eef00"}],"trace_id":"efeee647fd6e499fb85354a9b3c9cb96"}', '\x4563eec5a95224b17541a0fbdf3584d7bf3e0557d692aabcc3d094202ee48c5e00f3bc5a9488d9a0c09f23edbfcfa3f64aa39cdeba39077032aa5de8ba1e03b8');
INSERT INTO public.log_entries VALUES (34, '01a2cdde-f603-7001-be66-4bfdf33b467a', '{"format":1,"type":"decision","at":"2026-12-31T20:51:10.974Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f603-7001-be66-4bfdf33b467a","actor":"ann","agent":"assistant","kind":"agent","action":"send_letter","outcome":"allowed","dry_run":false,"findings":[],"findings_omitted":0,"records":[],"calls":[{"id":"01a2cdde-f603-7000-92b0-4446de73c1d3","operation":"post.send","hash":"9b40451ecd7f3816d29973271d9b70a46c27325ac1d6c0ad9572dbe9590697d7"}],"trace_id":"c551f629440a457986ab030aa25e19b2"}', '\x75a62ea12d0c7e524fb1a01201754baa11841b5badc5aecea7e66753368f0418');
INSERT INTO public.log_entries VALUES (35, '01a2cdde-f61d-7001-b3a1-64dc2102290a', '{"format":1,"type":"decision","at":"2026-12-31T20:51:11.000Z","contract":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","key":2,"decision":"01a2cdde-f61d-7001-b3a1-64dc2102290a","actor":"ann","agent":"assistant","kind":"agent","action":"payment.create","outcome":"denied","dry_run":false,"findings":[{"stage":"limit","rule":"draws_down","field":"amount","effect":"deny","message":"amount is more than is left of quote.cap.","value_hash":"bdaf2409e3bb61d4efdde54eb8494eb336c0db70573d94dcc73726aab2b72f2a","value_masked":"6****"},{"stage":"limit","rule":"daily","field":"amount","effect":"deny","message":"The sum of payment.amount is limited to 900 in any 24h. Propose less, or try again later.","value_hash":"bdaf2409e3bb61d4efdde54eb8494eb336c0db70573d94dcc73726aab2b72f2a","value_masked":"6****"}],"findings_omitted":0,"records":[],"trace_id":"49483dcf87c84dfd804e28cc7de8a589"}', '\xe01fc8520714f05e0437a5c9fc57d5fd4d088b5f7d4332681f813e709804eafb2e97d89dde508955eb481031da95185a39a9765470cddd38b88b4b362e71b3a4d9561f066278e8bc9f17d7adc0953f6684b6983602333b5b4ea8059e11a83fb0');
INSERT INTO public.log_entries VALUES (36, NULL, '{"format":1,"type":"contract","at":"2026-12-31T20:51:11.091Z","contract":"sha256:fbd914f5e2deb63ec8409bdcf51a6ab3fbf1c7c88ce2c140fe7d404c8fa8109a","previous":"sha256:a3ed38efe149178d8789aa9d971c6829958e135a1cc5497676b41b780f44deb3","how":"publish","actor":"operator-1"}', '\x33e23a69b933502684cf10036dbdf82039973be470cbd361ae2ef24aeb123099');
INSERT INTO public.log_head VALUES (1, 37, '\xe45ffe7b940d047cb3118c61616f26532c954e39c712ffee1dffdb4afe90cbeed9561f066278e8bc9f17d7adc0953f6684b6983602333b5b4ea8059e11a83fb033e23a69b933502684cf10036dbdf82039973be470cbd361ae2ef24aeb123099', '2026-12-31 20:51:11.091+00', 'sha256:fbd914f5e2deb63ec8409bdcf51a6ab3fbf1c7c88ce2c140fe7d404c8fa8109a');
INSERT INTO public.meter_readings VALUES ('MQ_3Oir-dB1XdUdBaU-dX1', '2026-12-31 20:50:52.698+00', 60.1);
INSERT INTO public.meter_readings VALUES ('iHwX0ZHi0RTe_AGvmaudzZ', '2026-12-31 20:50:52.834+00', 1);
INSERT INTO public.meter_readings VALUES ('iHwX0ZHi0RTe_AGvmaudzZ', '2026-12-31 20:50:52.87+00', 2);
INSERT INTO public.meter_readings VALUES ('iHwX0ZHi0RTe_AGvmaudzZ', '2026-12-31 20:50:52.891+00', 3);
INSERT INTO public.meter_readings VALUES ('TWtwPuNNyNs2pjbRivVeQd', '2026-12-31 20:50:53.027+00', 1);
INSERT INTO public.meter_readings VALUES ('MQ_3Oir-dB1XdUdBaU-dX1', '2026-12-31 20:51:10.483+00', 100.1);
INSERT INTO public.meter_readings VALUES ('iHwX0ZHi0RTe_AGvmaudzZ', '2026-12-31 20:51:10.974+00', 4);
INSERT INTO public.record_terms VALUES ('quote.customer=ann', 'q1');
INSERT INTO public.record_terms VALUES ('payment.payer=ann', '01a2cdde-aea0-7000-984e-c29c2130d752');
INSERT INTO public.record_terms VALUES ('payment.quote=q1', '01a2cdde-aea0-7000-984e-c29c2130d752');
INSERT INTO public.record_terms VALUES ('quote.customer=ann', 'q2');
INSERT INTO public.record_terms VALUES ('payment.payer=ann', '01a2cdde-f417-7000-a075-7f6654d46b60');
INSERT INTO public.record_terms VALUES ('payment.quote=q2', '01a2cdde-f417-7000-a075-7f6654d46b60');
INSERT INTO public.records VALUES ('quote', 'q1', 1, '{"cap": "1000", "$sealed": "1.7p8bSdHbbejSwD7frFQdiIa86D5HnMkAza2czNj8FfOYRHjkKgpOw7FoZM-xew4ySAu0yTKDC8aBdC6CL-aPAhjax5S03qpxkPLAQDhLfzkJGwHJVk7P01uFxT5FKVhMTnwKnorkBi5qToN-TCSyMwuj8H_zMAJdgGGvcyOwrghdokraQFVgnKqCczhG2BTztfaPo3JE4EpCCWpK", "customer": "ann"}', DEFAULT);
INSERT INTO public.records VALUES ('wallet', 'ann', 1, '{"funds": "500"}', DEFAULT);
INSERT INTO public.records VALUES ('payment', '01a2cdde-aea0-7000-984e-c29c2130d752', 1, '{"payer": "ann", "quote": "q1", "amount": "60.1"}', DEFAULT);
INSERT INTO public.records VALUES ('receipt', '01a2cdde-aed2-7000-a860-c84503de838c', 1, '{"owner": "ann", "amount": "70"}', DEFAULT);
INSERT INTO public.records VALUES ('note', '01a2cdde-afe4-7000-a296-42274189d528', 1, '{"text": "one", "$untrusted": {"text": "agent"}}', DEFAULT);
INSERT INTO public.records VALUES ('quote', 'q2', 2, '{"cap": "5000", "$sealed": "2.qkr-bCsA9RrTcvdQ8QyJt66wJrjUHH-ZcaZi87em_IVujoaOsBaMPXQn4g6YBsc2UCvUsWW5SFbB7zWaNbP_FSFlIWuTjZuPEww9yG1Xn3Jkz_D5TsJulB30sxjaAg_ZVWb9L-7gSCQ--Rqj2uV3eYtmcfp9ja7AExFpkUBinUThvW0v8XpTQdbdNfarue4JiQ43ysOp_joe8_qD", "customer": "ann"}', DEFAULT);
INSERT INTO public.records VALUES ('payment', '01a2cdde-f417-7000-a075-7f6654d46b60', 1, '{"payer": "ann", "quote": "q2", "amount": "40"}', DEFAULT);
INSERT INTO public.schema_versions VALUES (0, NULL, NULL, NULL);
INSERT INTO public.schema_versions VALUES (1, 'core', 'f6b47f6f98a5043b89ea051a700f43a7', '2026-12-31 20:50:51.503+00');
INSERT INTO public.tally_cursor VALUES (1, 26);
INSERT INTO public.totals VALUES ('payment.amount>quote.cap/q1', 60.1);
INSERT INTO public.totals VALUES ('>wallet.funds/ann', 70);
INSERT INTO public.totals VALUES ('>psp.get_charge.amount/ch_1', 80);
INSERT INTO public.totals VALUES ('payment.amount>quote.cap/q2', 40);
INSERT INTO public.totals VALUES ('>psp.get_charge.amount/ch_3', 30);
INSERT INTO public.webhook_cursors VALUES ('ops', 35, 2, '341c0a2c-030a-46c7-822a-d4d99d24c223', '2026-12-31 20:51:13.587+00', NULL);
INSERT INTO public_jobs._private_jobs OVERRIDING SYSTEM VALUE VALUES (11, NULL, 1, '{"id" : "01a2cdde-f5dc-7000-a5e3-50ccc75acc9f"}', 0, '2026-12-31 20:51:15.728+00', 0, 1000, NULL, '2026-12-31 20:51:13.416685+00', '2026-12-31 20:51:13.416685+00', NULL, NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO public_jobs._private_jobs OVERRIDING SYSTEM VALUE VALUES (12, NULL, 1, '{"id" : "01a2cdde-f603-7000-92b0-4446de73c1d3"}', 0, '2026-12-31 20:51:17.11+00', 0, 1000, NULL, '2026-12-31 20:51:13.452277+00', '2026-12-31 20:51:13.452277+00', NULL, NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO public_jobs._private_tasks OVERRIDING SYSTEM VALUE VALUES (1, 'deliver');
INSERT INTO public_jobs.migrations VALUES (1, '2026-12-31 20:50:51.547318+00', true);
INSERT INTO public_jobs.migrations VALUES (2, '2026-12-31 20:50:51.566299+00', false);
INSERT INTO public_jobs.migrations VALUES (3, '2026-12-31 20:50:51.574288+00', true);
INSERT INTO public_jobs.migrations VALUES (4, '2026-12-31 20:50:51.577431+00', false);
INSERT INTO public_jobs.migrations VALUES (5, '2026-12-31 20:50:51.584365+00', false);
INSERT INTO public_jobs.migrations VALUES (6, '2026-12-31 20:50:51.588306+00', false);
INSERT INTO public_jobs.migrations VALUES (7, '2026-12-31 20:50:51.593422+00', false);
INSERT INTO public_jobs.migrations VALUES (8, '2026-12-31 20:50:51.597315+00', false);
INSERT INTO public_jobs.migrations VALUES (9, '2026-12-31 20:50:51.606263+00', false);
INSERT INTO public_jobs.migrations VALUES (10, '2026-12-31 20:50:51.610279+00', false);
INSERT INTO public_jobs.migrations VALUES (11, '2026-12-31 20:50:51.612944+00', true);
INSERT INTO public_jobs.migrations VALUES (12, '2026-12-31 20:50:51.664807+00', false);
INSERT INTO public_jobs.migrations VALUES (13, '2026-12-31 20:50:51.668897+00', true);
INSERT INTO public_jobs.migrations VALUES (14, '2026-12-31 20:50:51.671125+00', true);
INSERT INTO public_jobs.migrations VALUES (15, '2026-12-31 20:50:51.677075+00', false);
INSERT INTO public_jobs.migrations VALUES (16, '2026-12-31 20:50:51.678772+00', true);
INSERT INTO public_jobs.migrations VALUES (17, '2026-12-31 20:50:51.684147+00', false);
INSERT INTO public_jobs.migrations VALUES (18, '2026-12-31 20:50:51.690278+00', false);
INSERT INTO public_jobs.migrations VALUES (19, '2026-12-31 20:50:51.692344+00', true);
SELECT pg_catalog.setval('public_jobs.job_queues_id_seq', 1, false);
SELECT pg_catalog.setval('public_jobs.jobs_id_seq1', 12, true);
SELECT pg_catalog.setval('public_jobs.tasks_id_seq', 14, true);
ALTER TABLE ONLY public.activations
    ADD CONSTRAINT activations_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY ("position", ordinal);
ALTER TABLE ONLY public.contracts
    ADD CONSTRAINT contracts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.conversation_entries
    ADD CONSTRAINT conversation_entries_pkey PRIMARY KEY (conversation, "position");
ALTER TABLE ONLY public.conversation_messages
    ADD CONSTRAINT conversation_messages_pkey PRIMARY KEY (conversation, ordinal);
ALTER TABLE ONLY public.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.denial_tallies
    ADD CONSTRAINT denial_tallies_pkey PRIMARY KEY (series, at, key);
ALTER TABLE ONLY public.denials
    ADD CONSTRAINT denials_pkey PRIMARY KEY ("position", ordinal);
ALTER TABLE ONLY public.document_chunks
    ADD CONSTRAINT document_chunks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.freezes
    ADD CONSTRAINT freezes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.held
    ADD CONSTRAINT held_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (purpose, version);
ALTER TABLE ONLY public.log_entries
    ADD CONSTRAINT log_entries_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.log_head
    ADD CONSTRAINT log_head_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.meter_readings
    ADD CONSTRAINT meter_readings_pkey PRIMARY KEY (meter, at);
ALTER TABLE ONLY public.record_terms
    ADD CONSTRAINT record_terms_pkey PRIMARY KEY (term, id);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (entity, id);
ALTER TABLE ONLY public.schema_versions
    ADD CONSTRAINT schema_versions_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.tally_cursor
    ADD CONSTRAINT tally_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.webhook_cursors
    ADD CONSTRAINT webhook_cursors_pkey PRIMARY KEY (endpoint);
ALTER TABLE ONLY public_jobs._private_job_queues
    ADD CONSTRAINT job_queues_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY public_jobs._private_job_queues
    ADD CONSTRAINT job_queues_queue_name_key UNIQUE (queue_name);
ALTER TABLE ONLY public_jobs._private_jobs
    ADD CONSTRAINT jobs_key_key1 UNIQUE (key);
ALTER TABLE ONLY public_jobs._private_jobs
    ADD CONSTRAINT jobs_pkey1 PRIMARY KEY (id);
ALTER TABLE ONLY public_jobs._private_known_crontabs
    ADD CONSTRAINT known_crontabs_pkey PRIMARY KEY (identifier);
ALTER TABLE ONLY public_jobs.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public_jobs._private_tasks
    ADD CONSTRAINT tasks_identifier_key UNIQUE (identifier);
ALTER TABLE ONLY public_jobs._private_tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
CREATE INDEX calls_state_decision_idx ON public.calls USING btree (state, decision);
CREATE INDEX changes_entity_id_position_idx ON public.changes USING btree (entity, id, "position");
CREATE UNIQUE INDEX conversations_handle_hash_key ON public.conversations USING btree (handle_hash);
CREATE INDEX conversations_sweep_at_idx ON public.conversations USING btree (sweep_at);
CREATE INDEX denial_tallies_actor_series_at_idx ON public.denial_tallies USING btree (actor, series, at);
CREATE INDEX denials_actor_position_ordinal_idx ON public.denials USING btree (actor, "position", ordinal);
CREATE INDEX denials_at_position_idx ON public.denials USING btree (at, "position");
CREATE INDEX denials_value_hash_position_ordinal_idx ON public.denials USING btree (value_hash, "position", ordinal);
CREATE INDEX document_chunks_likeness_idx ON public.document_chunks USING btree (likeness);
CREATE INDEX document_chunks_state_id_idx ON public.document_chunks USING btree (state, id);
CREATE INDEX held_expires_at_idx ON public.held USING btree (expires_at);
CREATE INDEX held_user_name_idx ON public.held USING btree (user_name);
CREATE INDEX idempotency_keys_expires_at_idx ON public.idempotency_keys USING btree (expires_at);
CREATE INDEX log_entries_decision_idx ON public.log_entries USING btree (decision);
CREATE INDEX jobs_main_index ON public_jobs._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id, job_queue_id) WHERE (is_available = true);
CREATE INDEX jobs_no_queue_index ON public_jobs._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id) WHERE ((is_available = true) AND (job_queue_id IS NULL));
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.activations FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.changes FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.contracts FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.denials FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.log_entries FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON public.log_head FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_rewrite();
CREATE TRIGGER only_grows AFTER UPDATE ON public.log_head FOR EACH ROW WHEN (((new.id <> old.id) OR (new.size < old.size) OR ((new.size = old.size) AND (new.frontier <> old.frontier)))) EXECUTE FUNCTION public.refuse_rewrite();
ALTER TABLE public_jobs._private_known_crontabs ENABLE ROW LEVEL SECURITY;
