{{ config(refill_by='device') }}

with days as (
    select
        device_id,
        count(*)::integer as n_days,
        sum(n_trips)::integer as n_trips,
        sum(length_m order by day) as length_m,
        array_agg(day_number) filter (where day_number <= {{ setting('decay_days') }}) as day_numbers,
        array_agg(n_new_destinations) filter (where day_number <= {{ setting('decay_days') }}) as counts
    from {{ ref('daily_mobility') }} as days
    where {{ is_stale('days') }}
    group by device_id
),

places as (
    select
        device_id,
        count(*)::integer as n_places,
        array_agg(lon order by place_id) as lons,
        array_agg(lat order by place_id) as lats,
        array_agg(dwell_s order by place_id) as weights
    from {{ ref('places') }} as places
    where {{ is_stale('places') }}
    group by device_id
)

select
    {{ device_columns('devices') }},
    days.n_days,
    days.n_trips,
    days.length_m,
    coalesce(places.n_places, 0) as n_places,
    spread.radius_of_gyration_m,
    spread.diameter_m,
    spread.area_of_influence_m2,
    spread.area_of_influence,
    decay.rate_per_day as decay_rate_per_day,
    decay.first_day_count as first_day_new_destinations,
    decay.steady_count as steady_new_destinations
from days
full join places on days.device_id = places.device_id
inner join {{ ref('stg_raw__devices') }} as devices on coalesce(days.device_id, places.device_id) = devices.device_id
left join lateral wayfix.measure_spread(
    places.lons, places.lats, places.weights, {{ setting('influence_share') }}, {{ setting('place_radius_m') }}
) as spread on true
left join lateral wayfix.fit_decay(days.day_numbers, days.counts) as decay on true
