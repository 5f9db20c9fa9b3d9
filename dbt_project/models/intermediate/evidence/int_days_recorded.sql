{{ config(refill_by='device') }}

select
    subject_id,
    device_id,
    kind,
    (date_bin('1 day', fixed_at, 'epoch') at time zone 'UTC')::date as day,
    min(fixed_at) as started_at,
    max(fixed_at) as ended_at
from {{ ref('stg_raw__fixes') }} as fixes
where is_usable and {{ is_stale('fixes') }}
group by subject_id, device_id, kind, date_bin('1 day', fixed_at, 'epoch')
