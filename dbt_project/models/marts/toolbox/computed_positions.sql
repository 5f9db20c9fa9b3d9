{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'fixed_at']}]) }}

with scans as not materialized (
    select
        *,
        case signal when 'cell' then {{ setting('cell_range_m') }} else {{ setting('wifi_range_m') }} end as range_m
    from {{ ref('int_scans_gathered') }} as scans
    where {{ is_stale('scans') }}
),

from_transmitters as (
    select
        scans.subject_id,
        scans.device_id,
        scans.scan_id,
        scans.fixed_at,
        scans.signal,
        found.*
    from scans
    left join (
        select
            signal,
            path_loss
        from {{ ref('radio_maps') }}
    ) as maps on scans.signal = maps.signal
    cross join
        lateral (
            select
                'serving' as method,
                *
            from
                wayfix.cell_position(
                    (serving -> 'lon')::float8, (serving -> 'lat')::float8, (serving ->> 'azimuth_deg')::float8,
                    (serving ->> 'timing_advance')::integer, serving ->> 'radio',
                    coalesce((serving ->> 'range_m')::float8, range_m),
                    coalesce((serving ->> 'beamwidth_deg')::float8, 120)
                )
            where serving is not null
            union all
            select
                'proximity' as method,
                *
            from wayfix.proximity_position(lons, lats, rssi_dbm, range_m)
            where scans.signal = 'wifi' or serving is null
            union all
            select
                'centroid' as method,
                *
            from wayfix.centroid_position(lons[:100], lats[:100], rssi_dbm[:100], range_m)  -- the strongest
            where cardinality(lons) > 1
            union all
            select
                'trilateration' as method,
                *
            from
                wayfix._trilaterate_strengths(
                    lons, lats, rssi_dbm, maps.path_loss -> (1 - {{ scan_half('scans') }})::text
                )
            where cardinality(lons) > 2
        ) as found
    where
        scans.lons is not null
        and found.method = any({{ chosen_methods(['serving', 'proximity', 'centroid', 'trilateration']) }})
),

from_fingerprints as (
    select
        gathered.subject_id,
        gathered.device_id,
        gathered.scan_ids[found.scan_number] as scan_id,
        gathered.times[found.scan_number] as fixed_at,
        gathered.signal,
        methods.method,
        found.lon,
        found.lat,
        found.radius_m,
        found.reason,
        found.building,
        found.floor
    from (
        select
            subject_id,
            device_id,
            signal,
            array_agg(scan_id) as scan_ids,
            array_agg(fixed_at) as times,
            array_agg(scan) as scans
        from scans
        where scan is not null and signal in (select maps.signal from {{ ref('radio_maps') }} as maps)
        group by subject_id, device_id, signal
    ) as gathered
    inner join {{ ref('radio_maps') }} as maps on gathered.signal = maps.signal
    cross join unnest({{ chosen_methods(fingerprint_methods()) }}) as methods (method)
    cross join lateral wayfix.predict_fingerprints(
        maps.radio_map, gathered.scans, methods.method, null, gathered.times,
        make_interval(secs => {{ setting('survey_held_out_s') }})
    ) as found
),

positions as (
    select * from from_fingerprints
    union all
    select
        *,
        null as building,
        null as floor
    from from_transmitters
)

select
    {{ device_columns('devices') }},
    positions.fixed_at,
    positions.signal || '_' || positions.method as method,
    positions.lon,
    positions.lat,
    positions.radius_m as accuracy_m,
    positions.reason,
    positions.building,
    positions.floor,
    positions.scan_id
from positions
inner join {{ ref('stg_raw__devices') }} as devices on positions.device_id = devices.device_id
