{{ config(versioned_by='content') }}

with scans as not materialized (
    select
        scans.*,
        truths.true_lon,
        truths.true_lat
    from {{ ref('int_scans_gathered') }} as scans
    inner join {{ ref('int_scans_located') }} as truths using (subject_id, device_id, scan_id)
),

-- A survey file gets no times, since it holds none of the scans that are scored. Cells are known by their keys.
surveyed as (
    select
        case when transmitter ~ '^\d+(-\d+){1,3}$' then 'cell' else 'wifi' end as signal,
        jsonb_object_agg(transmitter, rssi_dbm) as scan,
        lon,
        lat,
        building,
        floor,
        null::timestamptz as fixed_at
    from {{ source('raw', 'survey_signals') }}
    group by signal, scan_id, lon, lat, building, floor
    union all
    select
        signal,
        scan,
        true_lon,
        true_lat,
        null as building,
        null as floor,
        fixed_at
    from scans
    where scan is not null
),

maps as (
    select
        signal,
        count(*) as n_scans,
        wayfix.fit_radio_map(
            array_agg(scan), array_agg(lon), array_agg(lat), array_agg(building), array_agg(floor), array_agg(fixed_at)
        ) as radio_map
    from (
        select * from surveyed
        order by signal, fixed_at, lon, lat, building, floor, scan
    ) as ordered
    group by signal
),

path_losses as (
    select
        signal,
        jsonb_object_agg(half, fitted) as path_loss
    from (
        select
            signal,
            half,
            wayfix.fit_path_loss(
                array_agg(distance_m order by distance_m, dbm), array_agg(dbm order by distance_m, dbm)
            ) as fitted
        from (
            select
                scans.signal,
                {{ scan_half('scans') }} as half,
                wayfix.distance_m(scans.true_lon, scans.true_lat, heard.lon, heard.lat) as distance_m,
                heard.dbm
            from scans
            cross join unnest(scans.lons, scans.lats, scans.rssi_dbm) as heard (lon, lat, dbm)
        ) as links
        group by signal, half
    ) as halves
    group by signal
)

select
    signal,
    maps.n_scans,
    maps.radio_map,
    path_losses.path_loss
from maps
left join path_losses using (signal)
