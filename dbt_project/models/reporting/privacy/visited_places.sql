{{ config(shows='people') }}

select
    subject,
    device,
    place_id,
    label,
    lon,
    lat,
    n_stays,
    dwell_s / 3600 as dwell_h,
    first_seen_at,
    last_seen_at
from {{ ref('places') }}
