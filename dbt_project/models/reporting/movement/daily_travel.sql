{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    travel.*
from {{ ref('stg_raw__devices') }} as devices
cross join
    lateral (
        select
            (legs.started_at at time zone 'UTC')::date as day,
            coalesce(legs.mode, 'other') as mode,
            count(*) as n_legs,
            sum(legs.length_m) as length_m,
            sum(legs.duration_s) as duration_s
        from {{ ref('legs') }} as legs
        where {{ same_device('legs') }}
        group by (legs.started_at at time zone 'UTC')::date, legs.mode
    ) as travel
