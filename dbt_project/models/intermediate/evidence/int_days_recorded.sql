{{ config(refill_by='device', in_parallel=true, indexes=[{'columns': ['subject_id', 'device_id', 'day']}]) }}

with days as (
    select
        fixes.subject_id,
        fixes.device_id,
        fixes.kind,
        date_bin('1 day', fixes.fixed_at, 'epoch') as midnight,
        min(fixes.fixed_at) filter (where fixes.is_usable) as started_at,
        max(fixes.fixed_at) filter (where fixes.is_usable) as ended_at,
        count(*) filter (where fixes.is_usable and merged.fix_id is null) as n_usable,
        count(*) filter (where not fixes.is_usable and merged.fix_id is null) as n_flagged,
        max(fixes.load_id) as last_load_id,
        min(fixes.satellites) as min_satellites,
        max(fixes.hdop) as max_hdop,
        max(fixes.accuracy_m) as max_accuracy_m,
        array_agg(fixes.fix_id) filter (where not fixes.is_usable or merged.fix_id is not null) as left_out_fix_ids
    from {{ ref('stg_raw__fixes') }} as fixes
    left join {{ ref('int_fixes_merged') }} as merged on fixes.fix_id = merged.fix_id
    where {{ is_stale('fixes') }}
    group by fixes.subject_id, fixes.device_id, fixes.kind, midnight
)

select
    {{ device_columns('devices') }},
    devices.is_reference,
    days.kind,
    (days.midnight at time zone 'UTC')::date as day,
    case
        when days.midnight = max(days.midnight) filter (where days.n_usable > 0) over (partition by days.device_id)
            then 'last day'
        else to_char(days.midnight at time zone 'UTC', 'YYYY-MM-DD')
    end as day_name,
    days.started_at,
    days.ended_at,
    days.n_usable,
    days.n_flagged,
    days.last_load_id,
    days.min_satellites,
    days.max_hdop,
    days.max_accuracy_m,
    days.left_out_fix_ids
from days
inner join {{ ref('stg_raw__devices') }} as devices on days.device_id = devices.device_id
order by days.device_id, days.kind, days.midnight
