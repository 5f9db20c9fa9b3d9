{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'fixed_at']}]) }}

with judged as (
    select
        {{ device_columns('fixes') }},
        fixes.fixed_at,
        fixes.fix_id,
        case
            when located.fix_id is not null then located.reason
            -- A device's periods do not overlap, so only the last one to start can hold the fix.
            else coalesce({{ why_unfit('fixes.kind', 'fixes.is_usable') }}, (
                select
                    case
                        when periods.ended_at <= fixes.fixed_at then null
                        when periods.reference_device_ids = '{}' then 'no_reference'
                        else 'reference_gap'
                    end
                from {{ ref('int_periods_paired') }} as periods
                where periods.device_id = fixes.device_id and periods.started_at <= fixes.fixed_at
                order by periods.started_at desc
                limit 1
            ), 'outside_logbook')
        end as reason
    from {{ ref('fixes') }} as fixes
    left join {{ ref('int_fixes_located') }} as located
        on
            fixes.subject_id = located.subject_id
            and fixes.device_id = located.device_id
            and fixes.fixed_at = located.fixed_at
            and fixes.fix_id = located.fix_id
    where
        not fixes.is_reference
        and {{ is_stale('fixes') }}
        and fixes.device_id in (select paired.device_id from {{ ref('int_periods_paired') }} as paired)
)

-- The planner takes a test for a missing partner to leave one row, and would then choose quadratic joins.
select
    *,
    null::integer as last_load_id
from judged
where reason is not null

union all

select
    {{ device_columns('devices') }},
    null as fixed_at,
    null as fix_id,
    'not_paired' as reason,
    devices.last_load_id
from {{ ref('int_devices_built') }} as devices
where
    not devices.is_reference
    and {{ is_stale('devices') }}
    and not exists (
        select 1 from {{ ref('int_periods_paired') }} as paired
        where paired.device_id = devices.device_id
    )
