{{ config(materialized='kept_view') }}

with sums as not materialized (
    select * from {{ ref('int_driving_times_summed') }}
)

select
    here.road_id,
    roads.source_id,
    roads.name,
    here.is_forward,
    here.slot >= 96 as is_weekend,
    time '00:00' + here.slot % 96 * interval '15 minutes' as slot_start,
    here.n_trips,
    here.length_m,
    3.6 * here.length_m / here.free_flow_s as free_flow_kmh,
    3.6 * here.length_m / nullif(here.duration_s, 0) as observed_kmh,
    3.6 * here.length_m / here.free_flow_s / wayfix._pace(
        here.duration_s, here.free_flow_s, all_day.duration_s, all_day.free_flow_s,
        all_roads.duration_s, all_roads.free_flow_s, overall.duration_s, overall.free_flow_s, overall.prior_s
    ) as speed_kmh
from sums as here
inner join
    sums as all_day
    on here.road_id = all_day.road_id and here.is_forward = all_day.is_forward and all_day.slot = -1
inner join sums as all_roads on here.slot = all_roads.slot and all_roads.road_id = 0
inner join sums as overall on overall.slot = -1 and overall.road_id = 0
inner join {{ source('raw', 'roads') }} as roads on here.road_id = roads.road_id
where here.slot >= 0
