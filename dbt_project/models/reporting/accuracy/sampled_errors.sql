{{ config(shows='people') }}

select
    subject,
    device,
    fix_id,
    fixed_at,
    configuration,
    lon,
    lat,
    accuracy_m,
    error_m,
    error_m < accuracy_m as is_hit
from {{ ref('calibration_fixes') }}
