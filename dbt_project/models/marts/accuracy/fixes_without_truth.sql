{{ config(materialized='kept_view', refill_by='device') }}

select
    subject,
    device,
    fixed_at,
    reason,
    subject_id,
    device_id,
    fix_id
from {{ ref('int_truth_missed') }}
where fix_id is not null

union all

select
    unpaired.subject,
    unpaired.device,
    fixes.fixed_at,
    coalesce({{ why_unfit('fixes.kind', 'fixes.is_usable') }}, unpaired.reason) as reason,
    unpaired.subject_id,
    unpaired.device_id,
    fixes.fix_id
from {{ ref('int_truth_missed') }} as unpaired
inner join {{ ref('stg_raw__fixes') }} as fixes
    on unpaired.subject_id = fixes.subject_id and unpaired.device_id = fixes.device_id
where unpaired.fix_id is null and {{ is_shown('fixes', 'unpaired') }}
