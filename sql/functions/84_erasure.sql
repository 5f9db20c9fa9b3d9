-- Erasure finds a subject's rows by the catalogue, so new tables need no entry here.

create or replace function wayfix._column_names(relation regclass)
returns name[]
language sql stable parallel safe
return array(select attname from pg_catalog.pg_attribute where attrelid = relation and attnum > 0 and not attisdropped);

-- A condition for the rows of the subject, or NULL if the table has no column that could tell.
-- In tables that are not wayfix's own, a name is surer than a number, which may count something else.
create or replace function wayfix._rows_of_subject(relation regclass, whose raw.subjects)
returns text
language sql stable parallel safe
as $$
    with keys (name, kind, wanted) as (
        select 'subject_id', 'number', array[whose.subject_id::text]
        union all
        select 'subject', 'name', array[whose.subject]
        union all
        select key.name, key.kind, array_agg(key.wanted)
        from raw.devices cross join lateral (
            values ('device_id', 'number', device_id::text), ('device', 'name', device), ('reference', 'own', device),
                ('reference_device', 'own', device)
        ) as key (name, kind, wanted)
        where subject_id = whose.subject_id
        group by key.name, key.kind
        union all
        select 'device_tag', 'own', array(
            select device_tag from raw.devices where subject_id = whose.subject_id
            except select device_tag from raw.devices where subject_id <> whose.subject_id
        )
    ),
    present as (
        select keys.*, relnamespace::regnamespace::text in ('raw', 'wayfix', 'vault') as is_own
        from keys join pg_catalog.pg_class on oid = relation
        where name = any(wayfix._column_names(relation))
    )
    select string_agg(format('%I::text = any(%L::text[])', name, wanted), ' or ')
    from present
    where is_own or kind = 'name' or kind = 'number' and not wayfix._column_names(relation) && '{subject,device}'
$$;

-- Loads that are about the subject and no other. They go whole, with their paths, hashes and rows that name nobody.
create or replace function wayfix._loads_of_subject(whose raw.subjects)
returns integer[]
language sql stable parallel safe
as $$
    with owners (load_id, subject_id) as (
        select load_id, subject_id from raw.load_contents where subject_id is not null
        union
        select load_id, subject_id from raw.device_settings join raw.devices using (device_tag)
        union
        -- Such as a Takeout's settings, or the access points that someone heard on the way.
        select personal.load_id, owner.subject_id
        from raw.load_contents as personal
        join raw.loads using (load_id)
        cross join lateral (
            select subject_id from raw.subjects where subject = loads.options ->> 'subject'
            union
            select subject_id from raw.load_contents join raw.loads as beside using (load_id)
            where loads.member is not null and beside.path = loads.path and subject_id is not null
        ) as owner
        where personal.subject_id is null
            and wayfix._column_names(to_regclass('raw.' || quote_ident(table_name))) && '{observed_at,device_tag}'
    )
    select array(select load_id from owners group by load_id having bool_and(subject_id = whose.subject_id))
$$;

-- A file that several subjects share stays on record. What was taken out of it counts as unused.
create or replace function wayfix._account_for_erasure(load_ids integer[])
returns void
language sql volatile parallel unsafe
as $$
    delete from raw.load_contents where load_id = any(load_ids) and n_rows = 0;
    delete from raw.skipped_records
    where load_id = any(load_ids) and load_id not in (select load_id from raw.load_contents);
    delete from raw.loads where load_id = any(load_ids) and load_id not in (select load_id from raw.load_contents);
    with erased as (
        select load_id, n_loaded - sum(n_records) as n_records
        from raw.loads join raw.load_contents using (load_id)
        where load_id = any(load_ids)
        group by load_id
    ),
    skipped as (
        insert into raw.skipped_records (load_id, outcome, reason, n_records)
        select load_id, 'unused', 'erased on request', n_records from erased where n_records > 0
    )
    update raw.loads set n_loaded = n_loaded - n_records, n_unused = n_unused + n_records
    from erased where loads.load_id = erased.load_id;
$$;

-- Matches the subject's name, or that of one of its devices, as a word of its own.
create or replace function wayfix._names_pattern(name text)
returns text
language sql stable parallel safe
return (
    select '(?<![[:alnum:]])(' || string_agg(regexp_replace(word, '\W', '\\\&', 'g'), '|') || ')(?![[:alnum:]])'
    from (
        select name
        union
        select device from raw.devices inner join raw.subjects using (subject_id) where subject = name
    ) as names (word)
);

create or replace function wayfix._discard_all_derived()
returns void
language plpgsql volatile parallel unsafe
as $$
begin
    -- Sums and models hold a subject without naming it, so nothing derived is kept.
    execute (
        select 'truncate ' || string_agg(oid::regclass::text, ', ')
        from pg_class
        where relkind = 'r' and (
            oid in (select to_regclass(relation) from wayfix.built_relations)
            or relnamespace = 'wayfix'::regnamespace and obj_description(oid, 'pg_class') ~ 'Emptying it'
        )
    );
    delete from wayfix.built_versions;
    delete from wayfix.fitted_models as old
    where origin = 'fitted' and version < (select max(version) from wayfix.fitted_models where name = old.name);
    -- The last version stays as a blank until the next fit replaces it, so that its number is not used again.
    update wayfix.fitted_models
    set truth_fingerprint = 'erased', n_rows = null, load_ids = '{-1}', parameters = 'null', scores = null,
        provenance = null
    where origin = 'fitted';
end
$$;

create or replace function wayfix.forget(subject text)
returns table (relation text, n_rows bigint)
language plpgsql volatile parallel unsafe
set search_path = pg_catalog, pg_temp
-- No trigger or rule runs: one could keep a copy, or be an analyst's code with the owner's rights.
set session_replication_role = replica
as $$
declare
    whose raw.subjects;
    names text;
    whole integer[];
    touched integer[];
    targets jsonb;
    target record;
    counts jsonb;
begin
    perform pg_advisory_xact_lock(hashtext('wayfix.load')), pg_advisory_xact_lock(hashtext('wayfix.build'));
    select * into whose from raw.subjects where subjects.subject = forget.subject;
    if not found then
        raise invalid_parameter_value using message = format('subject must be a loaded subject, not %L', subject);
    end if;
    names := wayfix._names_pattern(whose.subject);
    whole := wayfix._loads_of_subject(whose);
    touched := array(select load_id from raw.load_contents where subject_id = whose.subject_id);
    perform wayfix._discard_all_derived();

    -- All conditions first, while raw.devices still has the subject.
    select jsonb_agg(tables order by name) into targets
    from (
        select
            oid::regclass::text as name, relname,
            relnamespace = 'raw'::regnamespace and 'record_number' = any(wayfix._column_names(oid)) as has_records,
            concat_ws(
                ' or ', wayfix._rows_of_subject(oid, whose),
                case when relnamespace = 'raw'::regnamespace and 'load_id' = any(wayfix._column_names(oid))
                    then format('load_id = any(%L::integer[])', whole)
                end
            ) as condition
        from pg_class
        where relkind = 'r' and relnamespace::regnamespace::text !~ '^(pg_|information_schema$)'
    ) as tables
    where condition <> '';
    for target in
        select * from jsonb_to_recordset(targets) as listed (name text, relname text, has_records bool, condition text)
    loop
        execute format(
            'with gone as (delete from only %s where %s returning %s as load_id) '
            'select sum(n), jsonb_object_agg(load_id, n) from (select load_id, count(*) as n from gone group by 1) as c',
            target.name, target.condition, case when target.has_records then 'load_id' else '0' end
        ) into n_rows, counts;
        continue when n_rows is null;
        if target.has_records then
            -- Rows that name a device but are counted under no subject, as a logbook's are.
            update raw.load_contents as contents
            set n_rows = contents.n_rows - gone.n::bigint, n_records = greatest(n_records - gone.n::bigint, 0)
            from jsonb_each_text(counts) as gone (load_id, n)
            where contents.load_id = gone.load_id::integer and table_name = target.relname and subject_id is null;
            touched := touched || array(select jsonb_object_keys(counts)::integer);
        end if;
        relation := target.name;
        return next;
    end loop;
    perform wayfix._account_for_erasure(touched);
    update raw.loads
    set note = case when load_id = any(touched) and note ~ names then null else note end,
        options = case when options ->> 'subject' = whose.subject then options - 'subject' - 'device' else options end
    where load_id = any(touched) or options ->> 'subject' = whose.subject;

    for target in select oid::regclass as name from pg_class where relkind = 'm' loop
        execute format('refresh materialized view %s with no data', target.name);
    end loop;
    -- The planner's samples hold names and positions, and ANALYZE leaves those of an empty table as they are.
    delete from pg_statistic
    where starelid in (select oid from pg_class where relnamespace::regnamespace::text !~ '^(pg_|information_schema$)');
    delete from pg_statistic_ext_data;
end
$$;

comment on function wayfix.forget is
'Deletes a subject from every table that has a subject or device column, with the loads that are about it alone, and
empties all that is derived or fitted, materialized views too. Gives the rows deleted by table. Build afterwards;
`wayfix forget` does that, and also rewrites the tables'' files. For the owner only.';
