{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id']}]) }}

with weekdays as (
    select
        {{ device_columns('days') }},
        extract(isodow from days.day)::integer as weekday,
        count(*)::integer as n_days
    from {{ ref('daily_mobility') }} as days
    where {{ is_stale('days') }}
    group by {{ device_columns('days') }}, weekday
),

counted as (
    select
        device_id,
        extract(isodow from local_start)::integer as weekday,
        extract(hour from local_start)::integer as hour,
        count(*)::integer as n_trips,
        (count(*) filter (where destination_stay_id = destination_place_id))::integer as n_new
    from {{ ref('trips') }} as trips
    where {{ is_stale('trips') }}
    group by device_id, weekday, hour
)

select
    {{ device_columns('weekdays') }},
    weekdays.weekday,
    hours.hour,
    weekdays.n_days,
    coalesce(counted.n_trips, 0) as n_trips,
    coalesce(counted.n_new, 0) as n_new_destinations,
    coalesce(counted.n_trips, 0)::float8 / weekdays.n_days as trips_per_week,
    coalesce(counted.n_new, 0)::float8 / weekdays.n_days as new_destinations_per_week
from weekdays
cross join generate_series(0, 23) as hours (hour)
left join counted
    on weekdays.device_id = counted.device_id and weekdays.weekday = counted.weekday and hours.hour = counted.hour
