{{ config(refill_by='device') }}

select
    {{ device_columns('devices') }},
    exists(select 1 from {{ ref('tracks') }} as tracks where {{ same_device('tracks') }} offset 0) as has_fixes,
    exists(select 1 from {{ ref('matched_routes') }} as piece where {{ same_device('piece') }} offset 0) as has_routes,
    summaries.n_days,
    summaries.n_trips,
    summaries.length_m,
    summaries.n_places,
    summaries.radius_of_gyration_m
from {{ ref('stg_raw__devices') }} as devices
left join {{ ref('mobility_statistics') }} as summaries on {{ same_device('summaries') }}
where not devices.is_reference and {{ is_stale('devices') }}
