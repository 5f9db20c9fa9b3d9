{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id']}]) }}

-- Whole numbers sum to the same in any order.
select
    subject_id,
    device_id,
    road_id,
    is_forward,
    slot,
    count(distinct trip_id)::integer as n_trips,
    sum((1000 * length_m)::bigint)::bigint as length_mm,
    sum((1000 * duration_s)::bigint)::bigint as duration_ms,
    sum((1000 * free_flow_s)::bigint)::bigint as free_flow_ms
from {{ ref('int_passages_timed') }} as passages
where {{ is_stale('passages') }}
group by subject_id, device_id, road_id, is_forward, slot
