{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id']}, {'columns': ['place_id']}]) }}

with visited as (
    select
        {{ device_columns('stays') }},
        stays.kind,
        stays.place_id,
        wayfix._centre(
            array_agg(stays.lon order by stays.started_at), array_agg(stays.lat order by stays.started_at),
            array_agg((stays.duration_s + 1) / greatest(accuracy_m, 20) ^ 2 order by stays.started_at)
        ) as centre,
        min(accuracy_m) as accuracy_m,
        count(*)::integer as n_stays,
        sum(stays.duration_s order by stays.started_at) as dwell_s,
        min(stays.started_at) as first_seen_at,
        max(last_seen_at) as last_seen_at,
        mode() within group (order by time_zone) as time_zone
    from {{ ref('stays') }} as stays
    where stays.place_id is not null and {{ is_stale('stays') }}
    group by stays.subject, stays.device, stays.subject_id, stays.device_id, stays.kind, stays.place_id
),

labelled as (
    select
        place_id,
        min(label) as label,
        min(first_day) as first_day,
        max(last_day) as last_day
    from {{ ref('place_periods') }} as periods
    where {{ is_stale('periods') }}
    group by place_id
)

select
    {{ device_columns('visited') }},
    visited.kind,
    visited.place_id,
    coalesce(labelled.label, 'spare_time') as label,
    (visited.centre).lon as lon,
    (visited.centre).lat as lat,
    visited.accuracy_m,
    labelled.first_day,
    labelled.last_day,
    visited.n_stays,
    visited.dwell_s,
    visited.first_seen_at,
    visited.last_seen_at,
    visited.time_zone
from visited
left join labelled on visited.place_id = labelled.place_id

union all

select
    {{ device_columns('cells') }},
    'cell' as kind,
    cells.place_id,
    cells.label,
    cells.lon,
    cells.lat,
    null as accuracy_m,
    cells.first_day,
    cells.last_day,
    null as n_stays,
    cells.dwell_s,
    cells.first_seen_at,
    cells.last_seen_at,
    cells.time_zone
from {{ ref('cell_places') }} as cells
where
    cells.lon is not null and {{ is_stale('cells') }}
    and cells.device_id not in (select visited.device_id from visited)
