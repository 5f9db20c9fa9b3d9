{{ config(refill_by='device') }}

with served as (
    select
        subject_id,
        device_id,
        cell_key,
        observed_at,
        row_number() over (partition by device_id, cell_key order by observed_at desc) = 1 as is_last
    from {{ source('raw', 'cell_observations') }} as used
    where
        is_serving is not false and cell_key is not null and observed_at is not null
        and not coalesce('implausible_time' = any(flags), false) and {{ is_stale('used') }}
),

-- A tower is looked up once, for the last time that the device used its cell.
observed as (
    select
        served.*,
        tower.cell_lon as lon,
        tower.cell_lat as lat
    from served
    left join lateral (
        select
            located.cell_lon,
            located.cell_lat
        from {{ ref('cell_observations') }} as located
        where
            served.is_last and located.subject_id = served.subject_id and located.device_id = served.device_id
            and located.observed_at = served.observed_at and located.cell_key = served.cell_key
        order by located.cell_lon, located.cell_lat
        limit 1
    ) as tower on true
    where served.is_last
    union all
    select
        served.*,
        null as lon,
        null as lat
    from served
    where not served.is_last
),

-- An operator may give the centre of the cell instead of its name, as in Ray's data.
centred as (
    select
        subject_id,
        device_id
    from {{ ref('tracks') }} as tracks
    where kind = 'measured' and {{ is_stale('tracks') }}
    group by subject_id, device_id
    having bool_and(coalesce('cell' = all(sources), false))
),

records as (
    select
        subject_id,
        device_id,
        cell_key,
        observed_at,
        lon,
        lat
    from observed
    union all
    select
        tracks.subject_id,
        tracks.device_id,
        concat_ws(' ', st_x(points.geom)::numeric(9, 5), st_y(points.geom)::numeric(9, 5)) as cell_key,
        to_timestamp(st_m(points.geom)) as observed_at,
        st_x(points.geom) as lon,
        st_y(points.geom) as lat
    from centred
    inner join {{ ref('tracks') }} as tracks
        on centred.subject_id = tracks.subject_id and centred.device_id = tracks.device_id and tracks.kind = 'measured'
    cross join lateral st_dumppoints(tracks.track) as points
    where centred.device_id not in (select distinct served.device_id from served)
),

gathered as (
    select
        device_id,
        array_agg(cell_key) as cells,
        array_agg(date_part('epoch', observed_at)) as times_s,
        array_agg(lon) as lons,
        array_agg(lat) as lats
    from records
    group by device_id
    having max(observed_at) - min(observed_at) >= interval '1 hour'
)

select
    {{ device_columns('devices') }},
    wayfix._cell_places(
        gathered.cells, gathered.times_s, gathered.lons, gathered.lats, nullif({{ setting('cell_time_zone') }}, ''),
        {{ setting('min_cell_dwell_share') }}, {{ setting('max_cell_hops') }}, {{ setting('cell_ks_level') }},
        {{ setting('routine') }}, {{ setting('workdays') }}
    ) as found
from gathered
inner join {{ ref('stg_raw__devices') }} as devices on gathered.device_id = devices.device_id
