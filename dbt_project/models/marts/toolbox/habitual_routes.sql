{{ config(refill_by='device') }}

with trips as not materialized (
    select * from {{ ref('trips') }} as trips
    -- Shorter trips would all be alike, and the two ends alone do not show the way between them.
    where {{ is_stale('trips') }} and length_m >= 2 * {{ setting('route_tolerance_m') }} and n_fixes > 2
),

-- Materialized, or the join would carry each device's whole array of trips along with every one of them.
members as materialized (
    select
        devices.trip_ids[grouped.track_number] as trip_id,
        grouped.route,
        grouped.track_number = grouped.medoid_number as is_medoid,
        grouped.distance_m
    from (
        select
            array_agg(trip_id order by started_at) as trip_ids,
            array_agg(track order by started_at) as tracks
        from trips
        group by subject_id, device_id
        having count(*) >= {{ setting('min_route_trips') }}
    ) as devices
    cross join lateral wayfix.group_routes(devices.tracks, {{ setting('route_tolerance_m') }}) as grouped
)

select
    {{ device_columns('trips') }},
    members.route,
    count(*) as n_trips,
    min(trips.started_at) as started_at,
    max(trips.ended_at) as ended_at,
    mode() within group (order by trips.origin_place_id) as origin_place_id,
    mode() within group (order by trips.destination_place_id) as destination_place_id,
    mode() within group (order by date_part('hour', trips.local_start)::integer) as usual_hour,
    percentile_cont(0.5) within group (order by trips.duration_s) as median_duration_s,
    percentile_cont(0.5) within group (order by trips.length_m) as median_length_m,
    max(members.distance_m) as max_deviation_m,
    min(trips.trip_id) filter (where members.is_medoid) as typical_trip_id,
    array_agg(trips.trip_id order by trips.started_at) as trip_ids,
    (array_agg(st_force2d(trips.track)) filter (where members.is_medoid))[1] as geom
from members
inner join trips on members.trip_id = trips.trip_id
group by trips.subject, trips.device, trips.subject_id, trips.device_id, members.route
having count(*) >= {{ setting('min_route_trips') }}
