{{ config(materialized='kept_view', refill_by='device') }}

select
    routes.subject_id,
    routes.device_id,
    routes.trip_id,
    routes.piece,
    passed.passage,
    passed.directed_edge_id,
    edges.road_id,
    passed.is_forward,
    wayfix._slot(passed.entered_at, routes.time_zone) as slot,
    passed.length_m,
    date_part('epoch', passed.left_at - passed.entered_at) as duration_s,
    passed.length_m * 3.6::float8 / edges.car_kmh as free_flow_s
from {{ ref('matched_routes') }} as routes
cross join lateral wayfix._passages(routes.passages) as passed
inner join {{ ref('road_edges') }} as edges on passed.edge_id = edges.edge_id
where routes.profile = 'car' and routes.kind = 'measured' and routes.confidence >= {{ setting('min_route_confidence') }}
