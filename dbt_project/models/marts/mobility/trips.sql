{{ config(
    refill_by='device',
    indexes=[{'columns': ['subject_id', 'device_id', 'started_at']}, {'columns': ['trip_id']}],
) }}

-- A table, since during a build a view would join the new trips to the old stays.
select
    {{ device_columns('trips') }},
    trips.kind,
    trips.episode_id as trip_id,
    trips.started_at,
    trips.ended_at,
    date_part('epoch', trips.ended_at - trips.started_at) as duration_s,
    trips.unobserved_s,
    trips.metres as length_m,
    trips.number as n_fixes,
    coalesce(origins.lon, trips.lon) as origin_lon,
    coalesce(origins.lat, trips.lat) as origin_lat,
    coalesce(destinations.lon, trips.end_lon) as destination_lon,
    coalesce(destinations.lat, trips.end_lat) as destination_lat,
    origins.stay_id as origin_stay_id,
    destinations.stay_id as destination_stay_id,
    origins.place_id as origin_place_id,
    destinations.place_id as destination_place_id,
    trips.time_zone,
    trips.started_at at time zone trips.time_zone as local_start,
    trips.track
from {{ ref('int_episodes_found') }} as trips
left join {{ ref('stays') }} as origins
    on
        trips.subject_id = origins.subject_id and trips.device_id = origins.device_id
        and trips.started_at = origins.ended_at
left join {{ ref('stays') }} as destinations
    on
        trips.subject_id = destinations.subject_id and trips.device_id = destinations.device_id
        and trips.ended_at = destinations.started_at
where trips.episode = 'trip' and {{ is_stale('trips') }}
