{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    days.*
from {{ ref('stg_raw__devices') }} as devices
cross join
    lateral (
        select
            day,
            day_name,
            coalesce(sum(n_usable) filter (where kind = 'measured'), 0)::bigint as n_fixes,
            min(started_at) as started_at,
            max(ended_at) as ended_at
        from {{ ref('int_days_recorded') }} as recorded
        where {{ same_device('recorded') }} and n_usable > 0
        group by day, day_name
    ) as days
where not devices.is_reference
