{{ config(materialized='kept_view', refill_by='device') }}

select
    built.subject,
    built.device,
    fixes.fixed_at,
    built.path,
    built.member,
    built.sha256,
    fixes.record_number,
    fixes.subject_id,
    fixes.device_id,
    fixes.load_id,
    coalesce(merged.kept_fix_id, fixes.fix_id) as fix_id
from {{ ref('stg_raw__fixes') }} as fixes
inner join {{ ref('int_loads_built') }} as built on fixes.device_id = built.device_id and fixes.load_id = built.load_id
left join {{ ref('int_fixes_merged') }} as merged on fixes.fix_id = merged.fix_id
