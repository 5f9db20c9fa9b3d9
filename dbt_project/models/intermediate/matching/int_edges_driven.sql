{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id']}]) }}

select
    subject_id,
    device_id,
    directed_edge_id,
    case when min(trip_id) = max(trip_id) then min(trip_id) end as only_trip_id
from {{ ref('int_passages_timed') }} as passages
where {{ is_stale('passages') }}
group by subject_id, device_id, directed_edge_id
