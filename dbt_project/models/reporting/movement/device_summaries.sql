{{ config(shows='people') }}

select
    subject,
    device,
    has_fixes,
    has_routes,
    n_days,
    n_trips,
    length_m,
    n_places,
    radius_of_gyration_m
from {{ ref('int_devices_summarised') }}
