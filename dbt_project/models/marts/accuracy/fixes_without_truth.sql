{{ config(materialized='kept_view', refill_by='device') }}

with judged as (
    select
        fixes.subject,
        fixes.device,
        fixes.fixed_at,
        case
            when located.fix_id is not null then located.reason
            when fixes.kind = 'path' then 'path_point'
            when not fixes.is_usable then 'flagged'
            when fixes.device_id not in (select device_id from {{ ref('int_periods_paired') }}) then 'not_paired'
            -- A device's periods do not overlap, so only the last one to start can hold the fix.
            else coalesce((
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
        end as reason,
        fixes.subject_id,
        fixes.device_id,
        fixes.fix_id
    from {{ ref('fixes') }} as fixes
    left join {{ ref('int_fixes_located') }} as located
        on
            fixes.subject_id = located.subject_id
            and fixes.device_id = located.device_id
            and fixes.fixed_at = located.fixed_at
            and fixes.fix_id = located.fix_id
    where not fixes.is_reference
)

-- The planner takes a test for a missing partner to leave one row, and would then choose quadratic joins.
select * from judged
where reason is not null
