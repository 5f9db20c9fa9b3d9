{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    days.*
from {{ ref('stg_raw__devices') }} as devices
cross join
    lateral (
        select
            recorded.day,
            recorded.day_name,
            coalesce(sum(recorded.n_usable) filter (where recorded.kind = 'measured'), 0)::bigint as n_fixes,
            min(recorded.started_at) as started_at,
            max(recorded.ended_at) as ended_at
        from {{ ref('int_days_recorded') }} as recorded
        where {{ same_device('recorded') }} and recorded.n_usable > 0
        group by recorded.day, recorded.day_name
    ) as days
where not devices.is_reference
