{{ config(versioned_by='content', indexes=[{'columns': ['device_id'], 'unique': true}]) }}

-- A load's fixes must not show before its overlaps are known.
-- depends_on: {{ ref('int_fixes_merged') }}

select
    devices.subject_id,
    devices.device_id,
    devices.subject,
    devices.device,
    devices.is_reference,
    -- Loads take turns, so none that is finished later has a lower number.
    max(contents.load_id) as last_load_id,
    md5(string_agg(contents.load_id::text, ',' order by contents.load_id)) as loads_fingerprint
from {{ source('raw', 'load_contents') }} as contents
inner join {{ ref('stg_raw__devices') }} as devices on contents.device_id = devices.device_id
where contents.table_name = 'fixes'
group by devices.subject_id, devices.device_id, devices.subject, devices.device, devices.is_reference
