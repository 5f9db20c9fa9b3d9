{{ config(refill_by='device') }}

select
    devices.subject_id,
    devices.device_id,
    subjects.subject,
    devices.device,
    devices.is_reference
from {{ source('raw', 'devices') }} as devices
inner join {{ source('raw', 'subjects') }} as subjects on devices.subject_id = subjects.subject_id
