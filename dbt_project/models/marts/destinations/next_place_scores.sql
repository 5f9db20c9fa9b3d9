select
    backtests.method,
    kinds.destinations,
    count(*)::integer as n_visits,
    count(distinct backtests.subject_id)::integer as n_subjects,
    {{ ranking_scores() }},
    avg((arrived_at between arrives_from and arrives_by)::integer)::float8 as arrival_coverage,
    avg((stayed_s between stay_low_s and stay_high_s)::integer)::float8 as stay_coverage
from {{ ref('next_place_backtests') }} as backtests
{{ by_novelty('backtests') }}
group by backtests.method, kinds.destinations
