{{ config(refill_by='device') }}

with counted as (
    select
        device_id,
        'has_truth' as outcome,
        count(*) as n_fixes
    from {{ ref('fix_errors') }} as errors
    where {{ is_stale('errors') }}
    group by device_id
    union all
    select
        device_id,
        reason as outcome,
        count(*) as n_fixes
    from {{ ref('fixes_without_truth') }} as others
    where {{ is_stale('others') }}
    group by device_id, reason
)

select
    devices.subject,
    devices.device,
    counted.outcome,
    counted.n_fixes,
    devices.subject_id,
    devices.device_id
from counted
inner join {{ ref('stg_raw__devices') }} as devices on counted.device_id = devices.device_id
