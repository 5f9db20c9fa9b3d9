-- A function, because PostgreSQL shares calls among its parallel workers but not lateral subqueries.
create or replace function wayfix._pack_fixes(
    subject_id integer, device_id integer, kind text, started_at timestamptz, ended_at timestamptz,
    last_load_id integer, left_out_fix_ids bigint[], out track public.geometry, out fix_ids bigint[], out sources text[]
)
language sql stable parallel safe cost 100000
as $$
    select
        public.st_setsrid(public.st_makeline(
            public.st_makepoint(lon, lat, coalesce(accuracy_m, 'NaN'), date_part('epoch', fixed_at))
        ), 4326),
        array_agg(fix_id),
        case when count(source) > 0 then array_agg(source) end
    from (
        select fix_id, fixed_at, lon, lat, accuracy_m, source
        from raw.fixes
        where fixes.subject_id = _pack_fixes.subject_id and fixes.device_id = _pack_fixes.device_id
            and fixed_at between started_at and ended_at and fixes.kind = _pack_fixes.kind and load_id <= last_load_id
            and (left_out_fix_ids is null or fix_id not in (select unnest(left_out_fix_ids)))
        -- The low half of the id keeps fixes of one instant in file order, whichever file was loaded first.
        order by fixed_at, fix_id & 4294967295, lon, lat
    ) as in_order
$$;
