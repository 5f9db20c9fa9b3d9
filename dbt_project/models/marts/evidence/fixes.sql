{{ config(materialized='kept_view', refill_by='device') }}

select
    devices.subject,
    devices.device,
    fixes.fixed_at,
    fixes.lon,
    fixes.lat,
    fixes.accuracy_m,
    fixes.kind,
    fixes.source,
    devices.is_reference,
    fixes.is_usable,
    fixes.flags,
    fixes.altitude_m,
    fixes.altitude_datum,
    fixes.speed_mps,
    fixes.heading_deg,
    fixes.satellites,
    fixes.hdop,
    fixes.segment,
    fixes.utc_offset_min,
    fixes.subject_id,
    fixes.device_id,
    fixes.fix_id,
    fixes.load_id,
    fixes.record_number,
    st_point(fixes.lon, fixes.lat, 4326) as geom
from {{ ref('stg_raw__fixes') }} as fixes
inner join {{ ref('int_devices_built') }} as devices
    on fixes.subject_id = devices.subject_id and fixes.device_id = devices.device_id
where {{ is_shown('fixes', 'devices') }}
