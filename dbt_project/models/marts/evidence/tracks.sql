{{ config(refill_by='device', in_parallel=true, indexes=[{'columns': ['subject_id', 'device_id', 'kind', 'day']}]) }}

-- depends_on: {{ ref('stg_raw__fixes') }}

-- Only in the select list does the planner count the call's cost for each day, and share the days among workers.
with days as (
    select
        *,
        wayfix._pack_fixes(subject_id, device_id, kind, started_at, ended_at, last_load_id, left_out_fix_ids) as packed
    from {{ ref('int_days_recorded') }} as recorded
    where n_usable > 0 and {{ is_stale('recorded') }}
    offset 0
)

select
    subject,
    device,
    is_reference,
    subject_id,
    device_id,
    kind,
    day,
    cardinality((packed).fix_ids) as n_fixes,
    started_at,
    ended_at,
    (packed).track as track,
    (packed).fix_ids as fix_ids,
    (packed).sources as sources
from days
where (packed).fix_ids is not null
