{{ config(shows='people') }}

-- Road 0 stands for all roads. Slots are local quarter hours, those of weekends from 96.
select
    slot >= 96 as is_weekend,
    slot % 96 / 4 as local_hour,
    sum(length_m) as length_m,
    3.6 * sum(length_m) / nullif(sum(duration_s), 0) as observed_kmh,
    3.6 * sum(length_m) / sum(free_flow_s) as free_flow_kmh
from {{ ref('int_driving_times_summed') }}
where road_id = 0 and slot = any(array(select generate_series(0, 191)))
group by slot >= 96, slot % 96 / 4
