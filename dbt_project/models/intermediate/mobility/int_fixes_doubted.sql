{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'day']}]) }}

with suspects as (
    select fixes.*
    from {{ ref('int_days_recorded') }} as days
    cross join
        lateral (
            select fixes.* from {{ ref('fixes') }} as fixes
            where {{ same_day('fixes') }} and fixes.kind = days.kind
            offset 0
        ) as fixes
    where
        {{ is_stale('days') }}
        and (
            days.min_satellites < {{ setting('min_satellites') }}
            or days.max_hdop > {{ setting('max_hdop') }}
            or days.max_accuracy_m > {{ setting('max_radius_m') }}
        )
),

judged as (
    select
        subject_id,
        device_id,
        fix_id,
        fixed_at,
        -- Zero satellites means "not recorded" in a file that never has more, and for a fix from the network.
        coalesce(source, 'gps') = 'gps' and case
            when satellites < {{ setting('min_satellites') }}
                then satellites > 0 or (device_id, load_id) in (
                    select distinct
                        counted.device_id,
                        counted.load_id
                    from {{ ref('fixes') }} as counted
                    where counted.satellites > 0 and {{ is_stale('counted') }}
                )
        end as has_few_satellites,
        hdop > {{ setting('max_hdop') }} as has_high_hdop,
        accuracy_m > {{ setting('max_radius_m') }} as has_huge_radius
    from suspects
)

select
    subject_id,
    device_id,
    fix_id,
    fixed_at,
    (fixed_at at time zone 'UTC')::date as day,
    array_remove(array[
        case when has_few_satellites then 'few_satellites' end,
        case when has_high_hdop then 'high_hdop' end,
        case when has_huge_radius then 'huge_radius' end
    ], null) as flags
from judged
where has_few_satellites or has_high_hdop or has_huge_radius
