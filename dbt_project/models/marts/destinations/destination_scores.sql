select
    backtests.method,
    backtests.fraction,
    kinds.destinations,
    count(*)::integer as n_trips,
    count(distinct backtests.subject_id)::integer as n_subjects,
    percentile_cont(0.5) within group (order by backtests.error_m) as median_error_m,
    percentile_cont(0.9) within group (order by backtests.error_m) as p90_error_m,
    avg((backtests.error_m < 1000)::integer)::float8 as share_within_1_km,
    {{ ranking_scores() }}
from {{ ref('destination_backtests') }} as backtests
{{ by_novelty('backtests') }}
-- Only the trips that every method was tried on.
where backtests.trip_id in (select trip_id from {{ ref('destination_backtests') }} where method = 'predestination')
group by backtests.method, backtests.fraction, kinds.destinations
