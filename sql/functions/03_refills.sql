-- Incremental builds. Each relation has a version per device, hashed from its code and its inputs' versions, so a
-- change reaches exactly the rows that rest on it, in whatever order and however partially models are run.

create or replace function wayfix._content_versions(relation regclass)
returns table (device_id integer, version bigint)
language plpgsql stable parallel unsafe
set timezone = 'UTC'
as $$
begin
    return query execute format(
        'select %s, hashtextextended(sum(hashtextextended(whole_row::text, 0))::text, 0) from %s as whole_row group by 1',
        case when 'device_id integer' = any(wayfix._columns(relation)) then 'coalesce(device_id, 0)' else '0 + 0' end,
        relation
    );
end
$$;

-- inputs is [{"relation": ..., "versioned_by": "build" | "loads" | "content" | "nothing"}].
-- Unless by_device, a built input gives one row, as device 0.
create or replace function wayfix._versions_of_inputs(inputs jsonb, by_device boolean)
returns table (device_id integer, version bigint)
language plpgsql stable parallel unsafe
as $$
declare
    input record;
begin
    for input in
        select relation, versioned_by, hashtextextended(relation, 0) as seed
        from jsonb_to_recordset(inputs) as listed (relation text, versioned_by text)
    loop
        if input.versioned_by = 'loads' then
            return query
            select coalesce(contents.device_id, 0), hashint4extended(contents.load_id, input.seed)
            from raw.load_contents as contents
            where contents.table_name = split_part(input.relation, '.', 2);
        elsif input.versioned_by = 'content' then
            return query
            select content.device_id, content.version # input.seed
            from wayfix._content_versions(input.relation::regclass) as content;
        elsif input.versioned_by = 'build' and by_device then
            return query
            select unnest(built.device_ids), unnest(built.versions) # input.seed
            from wayfix.built_versions as built
            where built.relation = input.relation;
        elsif input.versioned_by = 'build' then
            return query
            select 0, built.version # input.seed from wayfix.built_versions as built
            where built.relation = input.relation;
        end if;
    end loop;
end
$$;

create or replace function wayfix._input_version(inputs jsonb, definition text)
returns bigint
language sql stable parallel unsafe
return (
    select hashtextextended(concat(definition, sum(hashint4extended(device_id, version))), 0)
    from wayfix._versions_of_inputs(inputs, false)
);

create or replace function wayfix._input_versions(
    inputs jsonb, definition text, out device_ids integer[], out versions bigint[]
)
language sql stable parallel unsafe
as $$
    with sums as (
        select device_id, sum(version) as total
        from (
            select device_id, version from wayfix._versions_of_inputs(inputs, true)
            union all
            select device_id, 0 from raw.devices
        ) as parts
        group by device_id
    )
    select
        coalesce(array_agg(device_id), '{}'),
        coalesce(array_agg(hashtextextended(
            total::text, hashtextextended(concat(definition, (select total from sums where device_id = 0)), 0)
        )), '{}')
    from sums
    where device_id <> 0
$$;

-- A condition with constants, which the planner can estimate and match to an index.
create or replace function wayfix._device_condition(
    alias text, device_ids integer[], whole_subjects boolean default false
)
returns text
language sql stable parallel safe
return (
    select
        case
            when count(*) = 0 then 'false'
            when count(*) = (select count(*) from raw.devices as all_devices) then 'true'
            else
                format('%s.subject_id = any(%L::integer[])', alias, array_agg(distinct subject_id))
                || case
                    when whole_subjects then '' else format(' and %s.device_id = any(%L::integer[])', alias, device_ids)
                end
        end
    from raw.devices
    where device_id in (select unnest(device_ids))
);

-- Fills in the marks that the macros is_stale and is_stale_subject leave in a query.
create or replace function wayfix._restricted_to(sql text, device_ids integer[])
returns text
language plpgsql stable parallel safe
as $$
declare
    mark text[];
begin
    for mark in select distinct regexp_matches(sql, '(true /\* stale (devices|subjects) of (\w+) \*/)', 'g') loop
        sql := replace(sql, mark[1], '(' || wayfix._device_condition(mark[3], device_ids, mark[2] = 'subjects') || ')');
    end loop;
    return sql;
end
$$;

-- INSERT never plans its query in parallel, but a function that it calls may.
create or replace function wayfix._rows_in_parallel(shape anyelement, query text)
returns setof anyelement
language plpgsql volatile parallel unsafe
set min_parallel_table_scan_size = '16kB'
as $$
begin
    return query execute query;
end
$$;

-- Brings one dbt relation up to date, and says what that took. model is described in macros/refill.sql.
create or replace function wayfix._refill(model jsonb)
returns text
language plpgsql volatile parallel unsafe
set jit = off  -- PostGIS's cost figures set it off on queries that it only slows
as $$
declare
    target constant text := model ->> 'relation';
    is_table constant boolean := model ->> 'kind' = 'table';
    by_device constant boolean := model -> 'by_device';
    -- The functions are part of the definition: a model's numbers may come from any of them.
    new_definition constant text := md5((model - 'is_forced')::text || wayfix.code_version());
    query text := model ->> 'query';
    is_redefined boolean;
    old wayfix.built_versions;
    new wayfix.built_versions;
    stale integer[] := '{0}';
    n_rows bigint;
begin
    perform pg_advisory_xact_lock(hashtext('wayfix.refill'), hashtext(target));
    is_redefined := (model -> 'is_forced')::boolean or to_regclass(target) is null
        or not exists (select from wayfix.built_relations where relation = target and definition = new_definition);
    if is_redefined then
        perform wayfix._shape(target, model ->> 'kind', query);
        perform wayfix._describe(target::regclass, model ->> 'description', model -> 'column_descriptions');
        if model ->> 'shows' is not null then
            perform wayfix._guard_reporting_view(target::regclass, model ->> 'shows');
        end if;
        perform wayfix._grant_on_built(target::regclass);
        if is_table then
            perform wayfix._store_packed_values_plainly(target::regclass, model -> 'indexes');
        end if;
        delete from wayfix.built_relations where relation = target;
        insert into wayfix.built_relations (relation, definition, inputs, by_device)
        values (target, new_definition, model -> 'inputs', by_device);
    end if;

    select * into old from wayfix.built_versions where relation = target;
    new.relation := target;
    new.input_version := wayfix._input_version(model -> 'inputs', new_definition);
    if new.input_version = old.input_version then
        return 'unchanged';
    elsif by_device then
        select * into new.input_device_ids, new.input_versions
        from wayfix._input_versions(model -> 'inputs', new_definition);
        select coalesce(array_agg(device_id), '{}') into stale
        from unnest(new.input_device_ids, new.input_versions) as wanted (device_id, version)
        full join unnest(old.input_device_ids, old.input_versions) as built (device_id, version) using (device_id)
        where wanted.version is distinct from built.version;
    else
        select stale, array[new.input_version] into new.input_device_ids, new.input_versions;
    end if;

    if is_table and (stale <> '{}' or old.relation is null) then
        execute format(
            'delete from %s where %s', target,
            case when by_device and old.relation is not null then format('device_id = any(%L::integer[])', stale)
                else 'true' end
        );
        if by_device then
            query := wayfix._restricted_to(query, stale);
        end if;
        if model -> 'in_parallel' = 'true' then
            query := format('select * from wayfix._rows_in_parallel(null::%s, %L)', target, query);
        end if;
        execute format(E'insert into %s (%s\n)', target, query);
        get diagnostics n_rows = row_count;
        perform wayfix._index(target::regclass, model -> 'indexes');
        execute format('analyze %s', target);
    end if;

    if model -> 'by_content' = 'true' then
        select coalesce(array_agg(device_id), '{}'), coalesce(array_agg(version), '{}') into new.device_ids, new.versions
        from wayfix._content_versions(target::regclass);
    else
        select new.input_device_ids, new.input_versions into new.device_ids, new.versions;
    end if;
    select hashtextextended(concat(sum(hashint4extended(device_id, version))), 0) into new.version
    from unnest(new.device_ids, new.versions) as held (device_id, version);
    new.untested_device_ids := array(select distinct unnest(old.untested_device_ids || stale));
    delete from wayfix.built_versions where relation = target;
    insert into wayfix.built_versions select new.*;
    update wayfix.built_relations set built_at = now() where relation = target;
    return case when is_table then coalesce(n_rows, 0) || ' rows' else 'view' end;
end
$$;

-- Autovacuum comes a minute too late for a build that follows a load, and unknown sizes lead to quadratic plans.
create or replace function wayfix._analyze_evidence()
returns void
language plpgsql volatile parallel unsafe
as $$
begin
    execute (
        select 'analyze ' || string_agg(oid::regclass::text, ', ')
        from pg_class
        where relnamespace = 'raw'::regnamespace and relkind = 'r'
    );
end
$$;

create or replace function wayfix.outdated_relations()
returns table (relation text)
language sql stable parallel unsafe
as $$
    select relation
    from wayfix.built_relations left join wayfix.built_versions using (relation)
    where input_version is distinct from wayfix._input_version(inputs, definition)
    order by 1
$$;

comment on function wayfix.outdated_relations is
'The dbt relations whose inputs have changed since they were built. None after a whole build that succeeded.';

-- Whether a dbt relation is unbuilt, or it or anything that it rests on is outdated.
create or replace function wayfix._is_behind(target text)
returns boolean
language sql stable parallel unsafe
as $$
    with recursive needed (relation) as (
        select target
        union
        select input ->> 'relation'
        from needed join wayfix.built_relations using (relation), jsonb_array_elements(inputs) as input
    )
    select to_regclass(target) is null or exists (select from wayfix.outdated_relations() join needed using (relation))
$$;
