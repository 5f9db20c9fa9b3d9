{{ config(refill_by='device') }}

with counted as (
    select
        device_id,
        'has_truth' as outcome,
        1 as n_fixes
    from {{ ref('fix_errors') }} as errors
    where {{ is_stale('errors') }}
    union all
    select
        device_id,
        reason as outcome,
        1 as n_fixes
    from {{ ref('int_truth_missed') }} as missed
    where fix_id is not null and {{ is_stale('missed') }}
    union all
    select
        days.device_id,
        coalesce({{ why_unfit('days.kind', 'parts.is_usable') }}, unpaired.reason) as outcome,
        parts.n_fixes
    from {{ ref('int_truth_missed') }} as unpaired
    inner join {{ ref('int_days_recorded') }} as days on unpaired.device_id = days.device_id
    cross join lateral (values (true, days.n_usable), (false, days.n_flagged)) as parts (is_usable, n_fixes)
    where unpaired.fix_id is null and parts.n_fixes > 0 and {{ is_stale('days') }}
),

summed as (
    select
        device_id,
        outcome,
        sum(n_fixes)::bigint as n_fixes
    from counted
    group by device_id, outcome
)

select
    devices.subject,
    devices.device,
    summed.outcome,
    summed.n_fixes,
    devices.subject_id,
    devices.device_id
from summed
inner join {{ ref('stg_raw__devices') }} as devices on summed.device_id = devices.device_id
