-- Changes the shape of a dbt relation without harm to what analysts have built on it.

create or replace function wayfix._columns(relation regclass)
returns text[]
language sql stable parallel safe
return array(
    select format('%I %s', attname, format_type(atttypid, atttypmod))
    from pg_attribute
    where attrelid = relation and attnum > 0 and not attisdropped
    order by attnum
);

create or replace function wayfix._kind(relation regclass)
returns text
language sql stable parallel safe
return (select case relkind when 'v' then 'view' else 'table' end from pg_class where oid = relation);

create or replace function wayfix._grant_statements(relation regclass)
returns text[]
language sql stable parallel safe
return array(
    select format('alter table %s owner to %s', relation, relowner::regrole)
    from pg_class
    where oid = relation
    union all
    select
        format(
            'grant %s on %s to %s %s', acl.privilege_type, relation,
            case acl.grantee when 0 then 'public' else acl.grantee::regrole::text end,
            case when acl.is_grantable then 'with grant option' end
        )
    from pg_class cross join lateral aclexplode(pg_class.relacl) as acl
    where pg_class.oid = relation
);

create or replace function wayfix._view_statements(view_oid regclass)
returns text[]
language sql stable parallel safe
return array(
    select
        format(
            'create view %s %s as %s',
            view_oid,
            'with (' || array_to_string(reloptions, ', ') || ')',
            pg_get_viewdef(oid)
        )
    from pg_class
    where oid = view_oid
    union all
    select
        format(
            'comment on %s is %L',
            coalesce('column ' || view_oid || '.' || quote_ident(pg_attribute.attname), 'view ' || view_oid),
            pg_description.description
        )
    from pg_description
    left join pg_attribute
        on pg_description.objoid = pg_attribute.attrelid and pg_description.objsubid = pg_attribute.attnum
    where pg_description.objoid = view_oid and pg_description.classoid = 'pg_class'::regclass
) || wayfix._grant_statements(view_oid);

-- Creating a view can run its author's code, such as a domain's check. Unlike SET ROLE, this leaves that no way back.
create or replace function wayfix._execute_as(author regrole, script text)
returns void
language plpgsql volatile parallel unsafe
as $$
begin
    create function pg_temp.wayfix_execute(script text) returns void
    language plpgsql security definer as 'begin execute script; end';
    execute format('alter function pg_temp.wayfix_execute(text) owner to %s', coalesce(author::text, 'current_user'));
    execute 'select pg_temp.wayfix_execute($1)' using script;
    drop function pg_temp.wayfix_execute(text);
end
$$;

-- Never drops with CASCADE. Views on the relation are taken down and put back; if one of an analyst's no longer
-- fits, or anything else depends on the relation, the transaction fails and all stays as it was.
create or replace function wayfix._recreate(old regclass, create_statement text)
returns void
language plpgsql volatile parallel unsafe
set search_path = pg_catalog, pg_temp
as $$
declare
    old_name constant text := old::text;
    grants constant text[] := wayfix._grant_statements(old);
    views jsonb;
    saved jsonb;
begin
    with recursive dependents (view_oid, depth) as (
        select old::oid, 0
        union
        select pg_rewrite.ev_class, dependents.depth + 1
        from dependents
        join pg_depend on pg_depend.refobjid = dependents.view_oid and pg_depend.classid = 'pg_rewrite'::regclass
        join pg_rewrite on pg_rewrite.oid = pg_depend.objid and pg_rewrite.ev_class <> dependents.view_oid
        join pg_class on pg_class.oid = pg_rewrite.ev_class and pg_class.relkind = 'v'
    )
    select coalesce(jsonb_agg(
        jsonb_build_object(
            'owner', (
                select relowner::regrole from pg_class
                where oid = view_oid and has_schema_privilege(relowner, relnamespace, 'create')
            ),
            'name', view_oid::regclass::text, 'script', array_to_string(wayfix._view_statements(view_oid), '; ')
        ) order by depth
    ), '[]')
    into views
    from (select view_oid, max(depth) as depth from dependents where depth > 0 group by view_oid) as deepest;

    for position in reverse jsonb_array_length(views) - 1 .. 0 loop
        execute format('drop view %s', views -> position ->> 'name');
    end loop;
    execute format('drop %s %s', wayfix._kind(old), old_name);
    -- Models call PostGIS by its bare names, while the saved views need every name in full.
    set local search_path = public, pg_temp;
    execute create_statement;
    set local search_path = pg_catalog, pg_temp;
    execute array_to_string(grants, '; ');

    for saved in select jsonb_array_elements(views) loop
        begin
            perform wayfix._execute_as((saved ->> 'owner')::regrole, saved ->> 'script');
        exception when others then
            -- dbt makes its own views again later in the build.
            delete from wayfix.built_relations where relation = saved ->> 'name';
            if not found then
                raise 'the view % does not fit the new shape of %: %', saved ->> 'name', old_name, sqlerrm
                using hint = 'Nothing was changed. Save the view''s definition, drop it, and build again.';
            end if;
        end;
    end loop;
end
$$;

-- Makes the relation a table or view with the query's columns. A new table is empty.
create or replace function wayfix._shape(relation text, kind text, query text)
returns void
language plpgsql volatile parallel unsafe
as $$
declare
    old constant regclass := to_regclass(relation);
    create_statement constant text := format(
        E'create %s %s as (%s\n) %s', kind, relation, query, case kind when 'table' then 'with no data' end
    );
    is_same_shape boolean;
begin
    if old is null then
        execute create_statement;
        return;
    end if;
    execute format(E'create temporary view wayfix_shape as (%s\n)', query);
    is_same_shape := wayfix._kind(old) = kind
        and wayfix._columns(old) = wayfix._columns(to_regclass('pg_temp.wayfix_shape'));
    drop view pg_temp.wayfix_shape;
    if not is_same_shape then
        perform wayfix._recreate(old, create_statement);
    elsif kind = 'view' then
        execute format(E'create or replace view %s as (%s\n)', relation, query);
    end if;
end
$$;

-- Packed values are stored uncompressed, which makes reading them a copy. Statistics on them would only cost time.
create or replace function wayfix._store_packed_values_plainly(relation regclass, indexes jsonb)
returns void
language plpgsql volatile parallel unsafe
as $$
declare
    packed name;
begin
    for packed in
        select attname
        from pg_attribute join pg_type on pg_type.oid = atttypid
        where attrelid = relation and attnum > 0 and attstorage <> 'e'
            and (typname in ('geometry', 'bytea') or typcategory = 'A')
            and not indexes @> jsonb_build_array(jsonb_build_object('columns', jsonb_build_array(attname)))
    loop
        execute format('alter table %s alter %2$I set storage external, alter %2$I set statistics 0', relation, packed);
    end loop;
end
$$;

-- indexes is dbt's own setting: [{"columns": [...], "type": ..., "unique": ...}].
create or replace function wayfix._index(relation regclass, indexes jsonb)
returns void
language plpgsql volatile parallel unsafe
as $$
declare
    wanted jsonb;
    names text[];
    outdated regclass;
begin
    for wanted in select jsonb_array_elements(indexes) loop
        names := names || ('dbt_' || md5(relation::text || wanted::text));
        if not exists (select from pg_class where relname = names[cardinality(names)]) then
            execute format(
                'create %s index %I on %s using %s (%s)',
                case when (wanted -> 'unique')::boolean then 'unique' end, names[cardinality(names)], relation,
                coalesce(wanted ->> 'type', 'btree'),
                array_to_string(array(select jsonb_array_elements_text(wanted -> 'columns')), ', ')
            );
        end if;
    end loop;
    for outdated in
        select indexrelid from pg_index join pg_class on pg_class.oid = indexrelid
        where indrelid = relation and relname ~ '^dbt_[0-9a-f]{32}$' and relname <> all(coalesce(names, '{}'))
    loop
        execute format('drop index %s', outdated);
    end loop;
end
$$;

create or replace function wayfix._describe(relation regclass, description text, column_descriptions jsonb)
returns void
language plpgsql volatile parallel unsafe
as $$
declare
    column_name name;
begin
    execute format('comment on %s %s is %L', wayfix._kind(relation), relation, description);
    for column_name in select attname from pg_attribute where attrelid = relation and attnum > 0 and not attisdropped
    loop
        execute format('comment on column %s.%I is %L', relation, column_name, column_descriptions ->> column_name);
    end loop;
end
$$;
