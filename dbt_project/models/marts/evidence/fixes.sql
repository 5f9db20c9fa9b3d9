{{ config(materialized='kept_view', refill_by='device') }}

select
    loads.subject,
    loads.device,
    fixes.fixed_at,
    fixes.lon,
    fixes.lat,
    fixes.accuracy_m,
    fixes.kind,
    fixes.source,
    loads.is_reference,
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
inner join {{ ref('int_loads_built') }} as loads
    on fixes.subject_id = loads.subject_id and fixes.device_id = loads.device_id and fixes.load_id = loads.load_id
where not exists (
    select 1 from {{ ref('int_fixes_merged') }} as merged
    where merged.fix_id = fixes.fix_id
)
