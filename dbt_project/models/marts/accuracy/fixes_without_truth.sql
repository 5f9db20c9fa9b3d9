{{ config(materialized='kept_view', refill_by='device') }}

with paired as (
    select
        device_id,
        range_agg(tstzrange(started_at, ended_at)) as periods,
        range_agg(tstzrange(started_at, ended_at)) filter (where reference_device_ids <> '{}') as periods_with_reference
    from {{ ref('int_periods_paired') }}
    group by device_id
),

judged as (
    select
        fixes.subject,
        fixes.device,
        fixes.fixed_at,
        case
            when located.fix_id is not null then located.reason
            when fixes.kind = 'path' then 'path_point'
            when not fixes.is_usable then 'flagged'
            when paired.periods_with_reference @> fixes.fixed_at then 'reference_gap'
            when paired.periods @> fixes.fixed_at then 'no_reference'
            when paired.device_id is not null then 'outside_logbook'
            else 'not_paired'
        end as reason,
        fixes.subject_id,
        fixes.device_id,
        fixes.fix_id
    from {{ ref('fixes') }} as fixes
    left join paired on fixes.device_id = paired.device_id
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
