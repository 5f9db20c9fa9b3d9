{{ config(indexes=[{'columns': ['slot', 'road_id']}]) }}

with visits as (
    select
        road_id,
        is_forward,
        slot,
        count(*)::integer as n_trips,
        sum(length_m) as length_m,
        sum(duration_s) as duration_s,
        sum(free_flow_s) as free_flow_s
    from (
        -- Exact sums do not depend on the order of the rows.
        select
            road_id,
            is_forward,
            slot,
            sum((1000 * length_m)::bigint)::bigint as length_m,
            sum((1000 * duration_s)::bigint)::bigint as duration_s,
            sum((1000 * free_flow_s)::bigint)::bigint as free_flow_s
        from {{ ref('int_passages_timed') }}
        group by road_id, is_forward, slot, trip_id
    ) as by_trip
    group by road_id, is_forward, slot
)

select
    coalesce(road_id, 0) as road_id,
    coalesce(is_forward, true) as is_forward,
    coalesce(slot, -1) as slot,
    sum(n_trips)::integer as n_trips,
    sum(length_m)::float8 / 1000 as length_m,
    sum(duration_s)::float8 / 1000 as duration_s,
    sum(free_flow_s)::float8 / 1000 as free_flow_s,
    {{ setting('speed_prior_s') }}::float8 as prior_s
from visits
group by cube ((road_id, is_forward), slot)
having sum(free_flow_s) > 0
