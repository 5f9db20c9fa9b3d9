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
    case
        -- In the middle of a build, the fix to keep may be of a load that does not show yet.
        when merged.kept_fix_id >> 32 > devices.last_load_id
            then (
                select twin.fix_id from {{ ref('int_fixes_merged') }} as twin
                where
                    twin.kept_fix_id = merged.kept_fix_id
                    and twin.load_id <= devices.last_load_id
                    and twin.outranked_by_load_id > devices.last_load_id
            )
        else coalesce(merged.kept_fix_id, fixes.fix_id)
    end as fix_id
from {{ ref('stg_raw__fixes') }} as fixes
inner join {{ ref('int_devices_built') }} as devices
    on fixes.subject_id = devices.subject_id and fixes.device_id = devices.device_id
inner join {{ source('raw', 'loads') }} as loads on fixes.load_id = loads.load_id
left join {{ ref('int_fixes_merged') }} as merged on fixes.fix_id = merged.fix_id
where fixes.load_id <= devices.last_load_id
