{{ config(materialized='kept_view') }}

select
    devices.subject,
    devices.device,
    fixes.fixed_at,
    loads.path,
    loads.member,
    loads.sha256,
    fixes.record_number,
    fixes.subject_id,
    fixes.device_id,
    fixes.load_id,
    coalesce(merged.kept_fix_id, fixes.fix_id) as fix_id
from {{ ref('stg_raw__fixes') }} as fixes
inner join {{ ref('int_devices_built') }} as devices
    on fixes.subject_id = devices.subject_id and fixes.device_id = devices.device_id
inner join {{ source('raw', 'loads') }} as loads on fixes.load_id = loads.load_id
left join {{ ref('int_fixes_merged') }} as merged on fixes.fix_id = merged.fix_id
where fixes.load_id <= devices.last_load_id
