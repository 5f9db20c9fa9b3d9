{{ config(refill_by='device') }}

select
    {{ device_columns('positions') }},
    positions.fixed_at,
    truths.configuration,
    positions.method,
    positions.accuracy_m,
    measured.error_m,
    measured.error_m < positions.accuracy_m as is_hit,
    positions.reason,
    positions.lon,
    positions.lat,
    truths.true_lon,
    truths.true_lat,
    truths.experiment,
    truths.environment,
    truths.transport,
    truths.weather,
    truths.traffic,
    positions.scan_id
from {{ ref('computed_positions') }} as positions
inner join {{ ref('int_scans_located') }} as truths using (subject_id, device_id, scan_id)
cross join
    lateral wayfix.distance_m(positions.lon, positions.lat, truths.true_lon, truths.true_lat) as measured (error_m)
where {{ is_stale('positions') }}
