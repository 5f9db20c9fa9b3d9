{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('gaps') }},
    gaps.kind,
    gaps.started_at,
    gaps.ended_at,
    date_part('epoch', gaps.ended_at - gaps.started_at) as duration_s,
    gaps.context,
    gaps.metres as distance_m,
    gaps.lon as from_lon,
    gaps.lat as from_lat,
    gaps.end_lon as to_lon,
    gaps.end_lat as to_lat
from {{ ref('int_episodes_found') }} as gaps
where gaps.episode = 'gap'
