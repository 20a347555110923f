-- A `_lock` column holds the key of an advisory lock: while that is held, its holder lives.

CREATE TABLE runs (
    id text COLLATE "C" PRIMARY KEY,
    workflow_id text NOT NULL,
    workflow_name text NOT NULL,
    status text NOT NULL,
    started_at text COLLATE "C" NOT NULL,
    summary bytea NOT NULL,
    record bytea NOT NULL,
    last_saved_change bigint NOT NULL,  -- Later changes are the progress of an attempt.
    attempt_lock bigint,
    host text,
    process_space text,
    cancel_request bytea
);
CREATE INDEX runs_by_time ON runs (started_at, id);
CREATE INDEX runs_by_workflow ON runs (workflow_id, started_at, id);
CREATE INDEX runs_by_name ON runs (workflow_name, started_at, id);
CREATE INDEX runs_by_status ON runs (status, started_at, id);

CREATE TABLE changes (
    run_id text COLLATE "C",
    number bigint GENERATED ALWAYS AS IDENTITY,
    lines bytea NOT NULL,
    PRIMARY KEY (run_id, number)
);

CREATE TABLE logs (
    run_id text COLLATE "C",
    position bigint,
    lines bytea NOT NULL,
    PRIMARY KEY (run_id, position)
);

-- A row of these two outlives what it names, so that a second import cannot bring that back.
CREATE TABLE imported_versions (
    name bigint,  -- A hash.
    number bigint,
    digest text NOT NULL,
    PRIMARY KEY (name, number)
);

CREATE TABLE imported_runs (
    id text PRIMARY KEY,
    digest text NOT NULL
);

CREATE TABLE data_names (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model_type text COLLATE "C" NOT NULL,
    model_id text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    last_number bigint NOT NULL,
    UNIQUE (model_type, model_id, name)
);

CREATE TABLE data_versions (
    name_id bigint,
    number bigint,
    writer bigint,  -- A hash of the run and job that wrote it.
    tags bigint[] NOT NULL,  -- A hash of each, with its value.
    metadata bytea NOT NULL,  -- Its own `version` does not count.
    secrets bytea,  -- Those that the content holds. If there are any, all of it is encrypted.
    chunks integer NOT NULL,
    last_chunk bytea NOT NULL,
    PRIMARY KEY (name_id, number)
);
CREATE INDEX data_by_writer ON data_versions (name_id, writer);
CREATE INDEX data_by_tag ON data_versions USING gin (tags);

CREATE TABLE data_chunks (
    name_id bigint,
    number bigint,
    part integer,
    content bytea NOT NULL,
    PRIMARY KEY (name_id, number, part)
);

CREATE TABLE automatic_models (
    name text,
    model_type text,
    id text NOT NULL,
    definition bytea NOT NULL,
    PRIMARY KEY (name, model_type)
);
CREATE INDEX automatic_models_by_id ON automatic_models (id);

CREATE TABLE sensitive_fields (
    vault text,
    key text,
    value bytea NOT NULL,
    PRIMARY KEY (vault, key)
);

-- A digest of the first key that was used here. A host that has another is refused.
CREATE TABLE key_check (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    digest bytea NOT NULL
);

CREATE TABLE workers (
    name text PRIMARY KEY,
    worker_lock bigint NOT NULL,
    host text NOT NULL,
    platform text NOT NULL,
    labels jsonb NOT NULL,
    slots integer NOT NULL,
    heard_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE deliveries (
    id text PRIMARY KEY,
    run_id text COLLATE "C" NOT NULL,
    step bigint NOT NULL,  -- A hash of its job and name. A step's next delivery replaces this one.
    stage text NOT NULL DEFAULT 'queued',
    attempt_lock bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    channel text NOT NULL,  -- On which its owner listens.
    parcel bytea NOT NULL,
    worker text,
    worker_lock bigint,
    host text,
    process_space text,
    process bytea,
    result bytea,
    UNIQUE (run_id, step)
);
CREATE INDEX deliveries_by_worker ON deliveries (worker_lock) WHERE stage IN ('running', 'stopping');

CREATE TABLE delivery_output (
    delivery text REFERENCES deliveries ON DELETE CASCADE,
    number bigint GENERATED ALWAYS AS IDENTITY,
    content bytea NOT NULL,
    PRIMARY KEY (delivery, number)
);

-- By another session.
CREATE FUNCTION is_held(key bigint) RETURNS boolean LANGUAGE sql VOLATILE
RETURN key IS NOT NULL AND NOT pg_try_advisory_xact_lock_shared(key);

-- The commit does not wait for the disk. Any later one that does wait covers it.
CREATE FUNCTION without_sync() RETURNS boolean LANGUAGE sql VOLATILE
RETURN set_config('synchronous_commit', 'off', true) IS NOT NULL;

-- The fence of a worker's write. An owner passes null, since its session is its fence.
CREATE FUNCTION require_awaited(delivery text) RETURNS boolean LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    IF delivery IS NOT NULL THEN
        PERFORM FROM deliveries WHERE id = delivery AND stage IN ('running', 'stopping') FOR SHARE;
        IF NOT FOUND THEN
            RAISE 'the run no longer waits for this step';
        END IF;
    END IF;
    RETURN true;
END $$;
