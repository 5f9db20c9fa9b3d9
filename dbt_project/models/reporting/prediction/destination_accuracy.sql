{{ config(shows='open') }}

select
    method,
    fraction,
    destinations,
    n_trips,
    median_error_m,
    p90_error_m,
    top_1,
    top_5
from {{ ref('destination_scores') }}
