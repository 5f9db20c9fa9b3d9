{{ config(refill_by='device', in_parallel=true, indexes=[{'columns': ['subject_id', 'device_id', 'kind', 'day']}]) }}

-- depends_on: {{ ref('stg_raw__fixes') }}

select
    days.subject,
    days.device,
    days.is_reference,
    days.subject_id,
    days.device_id,
    days.kind,
    days.day,
    cardinality(packed.fix_ids) as n_fixes,
    days.started_at,
    days.ended_at,
    packed.track,
    packed.fix_ids,
    packed.sources
from {{ ref('int_days_recorded') }} as days
cross join
    lateral wayfix._pack_fixes(
        days.subject_id, days.device_id, days.kind, days.started_at, days.ended_at, days.last_load_id,
        days.left_out_fix_ids
    ) as packed
where days.n_usable > 0 and packed.fix_ids is not null and {{ is_stale('days') }}
