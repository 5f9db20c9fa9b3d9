{{ config(refill_by='device') }}

select
    {{ device_columns('trips') }},
    trips.origin_place_id,
    trips.destination_place_id,
    origins.label as origin_label,
    destinations.label as destination_label,
    origins.lon as origin_lon,
    origins.lat as origin_lat,
    destinations.lon as destination_lon,
    destinations.lat as destination_lat,
    count(*)::integer as n_trips,
    percentile_cont(0.5) within group (order by trips.duration_s) as median_duration_s,
    percentile_cont(0.5) within group (order by trips.length_m) as median_length_m
from {{ ref('trips') }} as trips
inner join {{ ref('places') }} as origins on trips.origin_place_id = origins.place_id
inner join {{ ref('places') }} as destinations on trips.destination_place_id = destinations.place_id
where {{ is_stale('trips') }}
group by
    {{ device_columns('trips') }}, trips.origin_place_id, trips.destination_place_id, origins.label,
    destinations.label, origins.lon, origins.lat, destinations.lon, destinations.lat
