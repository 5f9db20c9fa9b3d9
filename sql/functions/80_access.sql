-- The roles of a workspace and their rights. Rights follow from the catalogue, so new objects need no entry here.

create or replace function wayfix.role_name(role text)
returns text
language sql stable strict parallel safe
return (
    select format('wayfix_%s_%s', role, oid)
    from pg_catalog.pg_database
    where datname = current_database() and role in ('loader', 'analyst', 'dashboard')
);

comment on function wayfix.role_name is
'The name on this server of the workspace''s loader, analyst or dashboard role; NULL for any other word. Roles belong to
a whole server, so the name ends in the number of the database.
Example: select wayfix.role_name(''dashboard'') like ''wayfix_dashboard_%''
Result: t';

create or replace function wayfix.set_access(shows_people boolean default null, min_subjects integer default null)
returns void
language plpgsql volatile parallel unsafe
as $$
begin
    if min_subjects < 2 then
        raise invalid_parameter_value using message = format('min_subjects must be 2 or more, not %s', min_subjects);
    end if;
    execute (
        select format(
            'create or replace view wayfix.access_settings as select %L::boolean as shows_people, %s as min_subjects',
            coalesce(set_access.shows_people, old.shows_people), coalesce(set_access.min_subjects, old.min_subjects)
        )
        from wayfix.access_settings as old
    );
end
$$;

comment on function wayfix.set_access is
'Sets whether the person-level views of schema reporting have rows, and the fewest subjects in a group that its
aggregates show. NULL keeps a setting. It takes effect at once, and only the owner may do it.
Example: select wayfix.set_access(min_subjects => 10)';

create or replace function wayfix._role_pattern()
returns text
language sql immutable parallel safe
return '^wayfix_(loader|analyst|dashboard)_([0-9]+)$';

-- A copied or restored database still names the roles of its original.
create or replace function wayfix._dismiss_other_roles()
returns void
language plpgsql volatile parallel unsafe
set search_path = pg_catalog, pg_temp
as $$
declare
    here constant oid := (select oid from pg_database where datname = current_database());
    other record;
    space regnamespace;
begin
    for other in
        select rolname, parts[1] as kind, parts[2] not in (select oid::text from pg_database) as is_orphan
        from pg_roles cross join lateral regexp_match(rolname, wayfix._role_pattern()) as parts
        where parts[2] <> here::text and (
            parts[2] not in (select oid::text from pg_database)
            or exists (select from pg_shdepend where dbid = here and refobjid = pg_roles.oid)
        )
    loop
        begin
            execute format('reassign owned by %I to %I', other.rolname, wayfix.role_name(other.kind));
            -- Not `drop owned`, which would also shut the role out of its own database.
            for space in select oid from pg_namespace where nspname !~ '^(pg_|information_schema$)' loop
                execute format(
                    'revoke all on schema %1$s from %2$I; revoke all on all tables in schema %1$s from %2$I;'
                    'revoke all on all routines in schema %1$s from %2$I', space, other.rolname
                );
            end loop;
            execute format('revoke all on database %I from %I', current_database(), other.rolname);
            if other.is_orphan then
                begin
                    execute format('drop role %I', other.rolname);
                exception when dependent_objects_still_exist then
                    null;  -- Another copy names it, and will drop it.
                end;
            end if;
        exception when undefined_object then
            null;  -- Another workspace has just dropped it.
        end;
    end loop;
end
$$;

create or replace function wayfix._grant_on_built(relation regclass)
returns void
language plpgsql volatile parallel unsafe
as $$
begin
    execute format('grant select on %s to %I', relation, wayfix.role_name('analyst'));
    if (select relnamespace = to_regnamespace('reporting') from pg_class where oid = relation) then
        execute format('grant select on %s to %I', relation, wayfix.role_name('dashboard'));
    end if;
end
$$;

create or replace function wayfix._grant_access()
returns void
language plpgsql volatile parallel unsafe
set search_path = pg_catalog, pg_temp
set client_min_messages = error
as $$
declare
    loader constant text := wayfix.role_name('loader');
    analyst constant text := wayfix.role_name('analyst');
    dashboard constant text := wayfix.role_name('dashboard');
    command text;
begin
    perform pg_advisory_xact_lock(hashtext('wayfix.set_up'));
    for command in
        select format('create role %I', wanted)
        from unnest(array[loader, analyst, dashboard]) as wanted
        where to_regrole(wanted) is null
    loop
        execute command;
    end loop;
    perform wayfix._dismiss_other_roles();

    execute format(
        $grants$
        -- People drop dbt's schemas to start afresh.
        create schema if not exists staging;
        create schema if not exists intermediate;
        create schema if not exists analytics;
        create schema if not exists reporting;
        create schema if not exists sandbox;

        revoke all on database %1$I from public;
        revoke create on schema public from public;
        revoke all on all routines in schema wayfix from public, %3$I;
        grant connect on database %1$I to %2$I, %3$I, %4$I;
        grant temporary on database %1$I to %3$I;

        grant usage on schema raw, wayfix to %2$I;
        grant execute on function wayfix.code_version to %2$I;
        grant insert on all tables in schema raw to %2$I;
        grant update (n_read, n_loaded, n_rejected, n_unused, note) on raw.loads to %2$I;
        grant update (device_tag), delete on raw.devices to %2$I;

        grant usage on schema raw, staging, intermediate, analytics, reporting, wayfix to %3$I;
        grant select on all tables in schema raw, wayfix to %3$I;
        grant usage, create on schema sandbox to %3$I;

        grant usage on schema reporting to %4$I;
        $grants$,
        current_database(), loader, analyst, dashboard
    );
    for command in
        -- A loader reads the account of loads, logbooks and maps. Of a subject's records it sees only the origin.
        select format(
            'grant select %s on %s to %I',
            case when wayfix._columns(oid) @> array['subject_id integer', 'record_number integer']
                then '(subject_id, load_id)'
            end,
            oid::regclass, loader
        )
        from pg_class
        where relnamespace = 'raw'::regnamespace and relkind = 'r'
        union all
        -- Other functions run with the caller's rights, so they can do nothing that the caller cannot.
        select format('grant execute on routine %s to %I', oid::regprocedure, analyst)
        from pg_proc
        where pronamespace = 'wayfix'::regnamespace and not (prosecdef and starts_with(proname, '_'))
        union all
        -- In older PostGIS, ST_EstimatedExtent reads any table's statistics with its owner's rights.
        select format('revoke execute on routine %s from public', oid::regprocedure)
        from pg_proc
        where pronamespace = 'public'::regnamespace and prosecdef and starts_with(proname, 'st_')
    loop
        execute command;
    end loop;
    perform wayfix._grant_on_built(to_regclass(relation))
    from wayfix.built_relations
    where to_regclass(relation) is not null;
end
$$;

-- False in a copy of a database, after a restore that left out the rights, and after a schema was dropped.
create or replace function wayfix._has_own_roles()
returns boolean
language sql stable parallel safe
return (
    select bool_and(has_schema_privilege(analyst, to_regnamespace(space), 'usage') is true)
    from unnest('{staging,intermediate,analytics,reporting,sandbox}'::text[]) as space
    cross join to_regrole(wayfix.role_name('analyst')) as analyst
);

-- Refuses a reporting view whose columns belie what it says that it shows. macros/reporting.sql filters its rows.
create or replace function wayfix._guard_reporting_view(relation regclass, shows text)
returns void
language plpgsql volatile parallel unsafe
as $$
declare
    telling constant text := (
        select string_agg(attname, ', ' order by attnum)
        from pg_attribute join pg_type on pg_type.oid = atttypid
        where attrelid = relation and attnum > 0 and shows <> 'people' and (
            attname ~ '^(subject|device)(_id|_tag)?$|^(path|member)$'
            or shows = 'open' and (
                attname ~ '(^|_)(lon|lat|longitude|latitude|geojson|wkt|geom|geohash|address)(_|$)'
                or typname ~ '^_?(geometry|geography)$'
            )
        )
    );
begin
    if telling is not null then
        raise invalid_table_definition using
            message = format('%s has shows=%L, so it may not have the columns %s', relation, shows, telling);
    end if;
    execute format('alter view %s set (security_barrier)', relation);
end
$$;
