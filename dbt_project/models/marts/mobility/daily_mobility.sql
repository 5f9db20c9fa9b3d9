{{ config(refill_by='device') }}

with entries as (
    select
        {{ device_columns('trips') }},
        trips.local_start::date as day,
        1 as n_trips,
        trips.length_m,
        -- A place is named after its first stay.
        (trips.destination_stay_id = trips.destination_place_id)::integer as n_new
    from {{ ref('trips') }} as trips
    where {{ is_stale('trips') }}
    union all
    select
        {{ device_columns('stays') }},
        stays.local_start::date + generate_series(0, stays.local_end::date - stays.local_start::date) as day,
        0 as n_trips,
        0 as length_m,
        0 as n_new
    from {{ ref('stays') }} as stays
    where {{ is_stale('stays') }}
)

select
    {{ device_columns('entries') }},
    entries.day,
    entries.day - min(entries.day) over (partition by entries.device_id) + 1 as day_number,
    sum(entries.n_trips)::integer as n_trips,
    coalesce(sum(entries.n_new), 0)::integer as n_new_destinations,
    sum(entries.length_m order by entries.length_m) as length_m
from entries
group by {{ device_columns('entries') }}, entries.day
