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
create or replace function wayfix._input_versions(inputs jsonb, definition text, by_device boolean)
returns table (device_id integer, input_version bigint)
language plpgsql stable parallel unsafe
as $$
#variable_conflict use_column
begin
    return query
    with listed as (
        select * from jsonb_to_recordset(inputs) as listed (relation text, versioned_by text)
    ),
    parts (relation, device_id, version) as (
        select relation, built.device_id, built.version
        from listed join wayfix.built_versions as built using (relation)
        where listed.versioned_by = 'build'
        union all
        select listed.relation, coalesce(contents.device_id, 0), contents.load_id
        from listed join raw.load_contents as contents on listed.relation = 'raw.' || contents.table_name
        where listed.versioned_by = 'loads'
        union all
        select hashed.relation, content.device_id, content.version
        from (select relation from listed where versioned_by = 'content' offset 0) as hashed
        cross join lateral wayfix._content_versions(hashed.relation::regclass) as content
    ),
    sums as (
        select
            case when by_device then device_id else 0 end as device_id,
            sum(hashtextextended(concat_ws(' ', relation, device_id, version), 0)) as total
        from parts
        group by 1
    ),
    units as (
        select device_id from raw.devices where by_device
        union all
        select 0 where not by_device
    )
    select device_id, hashtextextended(concat_ws(' ', definition, sums.total,
        (select total from sums where device_id = 0)), 0)
    from units left join sums using (device_id);
end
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
    wanted jsonb;
    stale integer[];
    gone integer[];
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

    select
        array_agg(device_id) filter (where new.input_version is not null),
        array_agg(device_id) filter (where new.input_version is null),
        jsonb_agg(new) filter (where new.input_version is not null)
    into stale, gone, wanted
    from wayfix._input_versions(model -> 'inputs', new_definition, by_device) as new
    full join (select * from wayfix.built_versions where relation = target and input_version is not null) as old
        using (device_id)
    where new.input_version is distinct from old.input_version;
    if not is_redefined and stale is null and gone is null then
        return 'unchanged';
    end if;

    if is_table then
        execute format(
            'delete from %s where %s', target,
            case when by_device and not is_redefined then format('device_id = any(%L::integer[])', stale || gone)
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

    delete from wayfix.built_versions
    where relation = target and (not by_device or device_id in (select unnest(stale || gone)));
    insert into wayfix.built_versions (relation, device_id, input_version, version)
    select target, device_id, input_version, case when model -> 'by_content' = 'true' then 0 else input_version end
    from jsonb_to_recordset(wanted) as new (device_id integer, input_version bigint);
    if model -> 'by_content' = 'true' then
        insert into wayfix.built_versions (relation, device_id, version)
        select target, device_id, version from wayfix._content_versions(target::regclass)
        on conflict (relation, device_id) do update set version = excluded.version;
    end if;
    update wayfix.built_relations set built_at = now() where relation = target;
    return coalesce(n_rows || ' rows', 'view');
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
    select built.relation
    from wayfix.built_relations as built
    where exists (
        select
        from wayfix._input_versions(built.inputs, built.definition, built.by_device) as new
        full join (
            select * from wayfix.built_versions as versions
            where versions.relation = built.relation and versions.input_version is not null
        ) as old using (device_id)
        where new.input_version is distinct from old.input_version
    )
    order by 1
$$;

comment on function wayfix.outdated_relations is
'The dbt relations whose inputs have changed since they were built. None after a whole build that succeeded.';
