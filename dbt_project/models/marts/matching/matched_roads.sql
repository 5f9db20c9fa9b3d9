{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('routes') }},
    routes.trip_id,
    routes.piece,
    roads.road_number,
    roads.road_id,
    roads.source_id,
    roads.name,
    roads.is_forward,
    roads.entered_at,
    roads.left_at,
    roads.length_m
from {{ ref('matched_routes') }} as routes
cross join lateral wayfix._roads_passed(routes.passages) as roads
