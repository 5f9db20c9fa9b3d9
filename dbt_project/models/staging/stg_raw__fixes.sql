{{ config(refill_by='device') }}

select
    subject_id,
    device_id,
    fix_id,
    fixed_at,
    lon,
    lat,
    accuracy_m,
    kind,
    source,
    segment,
    altitude_m,
    altitude_datum,
    speed_mps,
    heading_deg,
    satellites,
    hdop,
    utc_offset_min,
    flags,
    load_id,
    record_number,
    flags is null or not flags && array['implausible_time', 'null_island', 'mock_location', 'no_fix'] as is_usable
from {{ source('raw', 'fixes') }}
