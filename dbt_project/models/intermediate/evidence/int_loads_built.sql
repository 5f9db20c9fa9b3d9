{{ config(versioned_by='content', indexes=[{'columns': ['device_id', 'load_id']}]) }}

-- A load's fixes must not show before its overlaps are known.
-- depends_on: {{ ref('int_fixes_merged') }}

select
    devices.subject_id,
    devices.device_id,
    contents.load_id,
    devices.subject,
    devices.device,
    devices.is_reference,
    loads.path,
    loads.member,
    loads.sha256
from {{ source('raw', 'load_contents') }} as contents
inner join {{ ref('stg_raw__devices') }} as devices on contents.device_id = devices.device_id
inner join {{ source('raw', 'loads') }} as loads on contents.load_id = loads.load_id
where contents.table_name = 'fixes'
