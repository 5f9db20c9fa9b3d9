{{ config(indexes=[{'columns': ['slot', 'road_id']}]) }}

select
    coalesce(road_id, 0) as road_id,
    coalesce(is_forward, true) as is_forward,
    coalesce(slot, -1) as slot,
    sum(n_trips)::integer as n_trips,
    sum(length_mm)::float8 / 1000 as length_m,
    sum(duration_ms)::float8 / 1000 as duration_s,
    sum(free_flow_ms)::float8 / 1000 as free_flow_s,
    {{ setting('speed_prior_s') }}::float8 as prior_s
from {{ ref('int_roads_timed') }}
group by cube ((road_id, is_forward), slot)
having sum(free_flow_ms) > 0
