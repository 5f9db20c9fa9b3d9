create or replace function wayfix._cell_hops(sources integer[], targets integer[], cells integer[])
returns table (from_cell integer, to_cell integer, hops integer)
language sql volatile strict parallel unsafe
as $$
    select start_vid, end_vid, agg_cost
    from public.pgr_dijkstracost(
        format(
            'select id, source, target, 1::float8 as cost '
            'from unnest(%L::integer[], %L::integer[]) with ordinality as links (source, target, id)',
            sources, targets
        ),
        cells::bigint[], cells::bigint[], false
    )
$$;

create or replace function wayfix._cell_places(
    cells text[], times_s float8[], lons float8[], lats float8[], time_zone text, min_dwell_share float8,
    max_hops integer, ks_level float8, routine text[], workdays integer[]
)
returns jsonb
language plpython3u volatile parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import cell_places
return wrapping.call(
    plpy, cell_places.find_cell_places, plpy, (cells, times_s, lons, lats), time_zone, min_dwell_share, max_hops,
    ks_level, routine, workdays
)
$$;

create or replace function wayfix._cell_place_rows(found jsonb)
returns table (
    place integer, label text, lon float8, lat float8, cells text[], dwell_s float8, first_seen_at timestamptz,
    last_seen_at timestamptz, first_day date, last_day date, workday_hours integer[], time_zone text,
    outline public.geometry, members jsonb
)
language sql immutable parallel safe
as $$
    select
        place, label, lon, lat, array(select jsonb_array_elements(members) ->> 'cell_key'), dwell_s,
        to_timestamp(first_seen_s), to_timestamp(last_seen_s), date '1970-01-01' + first_day,
        date '1970-01-01' + last_day, coalesce(hours, '{}'), time_zone, public.st_geomfromgeojson(outline::text),
        members
    from jsonb_to_recordset(found -> 'places') as places (
        place integer, label text, lon float8, lat float8, dwell_s float8, first_seen_s float8, last_seen_s float8,
        first_day integer, last_day integer, hours integer[], time_zone text, outline jsonb, members jsonb
    )
$$;

create or replace function wayfix.find_cell_places(
    cells text[], observed_at timestamptz[], lons float8[] default null, lats float8[] default null,
    time_zone text default null, min_dwell_share float8 default 0.01, max_hops integer default 2,
    ks_level float8 default 0.05, routine text[] default '{home, work, spare_time, home}',
    workdays integer[] default '{1, 2, 3, 4, 5}'
)
returns table (
    place integer, label text, lon float8, lat float8, cell_keys text[], dwell_s float8, first_day date, last_day date,
    workday_hours integer[]
)
language sql volatile parallel unsafe
as $$
    select place, label, lon, lat, found.cells, dwell_s, first_day, last_day, workday_hours
    from wayfix._cell_place_rows(wayfix._cell_places(
        cells, array(select date_part('epoch', instant) from unnest(observed_at) as instant), lons, lats, time_zone,
        min_dwell_share, max_hops, ks_level, routine, workdays
    )) as found
$$;

comment on function wayfix.find_cell_places is
$$Prominent places from one device's serving cells (Ray 2007), by falling dwell. Cells that hold min_dwell_share of the
time are grouped if at most max_hops flips apart, or if a Kolmogorov-Smirnov test at ks_level cannot tell their visits
apart. The places that lead the hours of the smoothed workday take the routine's labels in turn. time_zone serves where
no cell has coordinates; without it the night is taken to be when the place of the days off is used. NULL records are
left out.
Example:
select label, array_to_string(cell_keys, ' ')
from (
    select array_agg(case when n % 24 between 9 and 16 then 'w' else 'h' end) as cells,
        array_agg(timestamptz '2024-03-04 00:00Z' + n * interval '1 hour') as times
    from generate_series(0, 119) as n
) as records, wayfix.find_cell_places(cells, times, time_zone => 'UTC')
Result:
home|h
work|w$$;
