{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('routes') }},
    routes.trip_id,
    routes.piece,
    passed.road_number,
    passed.road_id,
    roads.source_id,
    roads.name,
    passed.is_forward,
    passed.entered_at,
    passed.left_at,
    passed.length_m
from {{ ref('matched_routes') }} as routes
cross join lateral wayfix._joined_passages(routes.passages, routes.road_ids) as passed
inner join {{ source('raw', 'roads') }} as roads on passed.road_id = roads.road_id
