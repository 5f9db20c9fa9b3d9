{{ config(shows='open') }}

select
    method,
    destinations,
    n_visits,
    top_1,
    top_5
from {{ ref('next_place_scores') }}
