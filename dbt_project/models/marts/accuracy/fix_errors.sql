{{ config(materialized='kept_view', refill_by='device') }}

select
    devices.subject,
    devices.device,
    located.fixed_at,
    located.configuration,
    located.accuracy_m,
    located.error_m,
    located.error_m < located.accuracy_m as is_hit,
    located.lon,
    located.lat,
    located.true_lon,
    located.true_lat,
    located.source,
    located.experiment,
    located.environment,
    located.transport,
    located.weather,
    located.traffic,
    reference_devices.device as reference_device,
    located.reference_gap_s,
    located.subject_id,
    located.device_id,
    located.fix_id
from {{ ref('int_fixes_located') }} as located
left join {{ ref('stg_raw__devices') }} as devices on located.device_id = devices.device_id
left join
    {{ ref('stg_raw__devices') }} as reference_devices
    on located.reference_device_id = reference_devices.device_id
where located.reason is null
