select
    scores.model,
    scores.configuration,
    scores.level,
    scores.n_fixes,
    scores.n_groups,
    scores.n_unanswered,
    scores.coverage,
    scores.median_radius_m as median_width_m,
    models.version as model_version
from {{ ref('error_model') }} as models
cross join
    lateral jsonb_to_recordset(models.scores)
        as scores (
            model text, configuration text, level float8, n_fixes integer, n_groups integer, n_unanswered integer,
            coverage float8, median_radius_m float8
        )

union all

select
    'linear_' || interval_kind as model,
    configuration,
    0.95 as level,
    n_observations as n_fixes,
    n_groups,
    n_unanswered,
    coverage,
    median_width_m,
    model_version
from {{ ref('linear_intervals') }}
where response = 'error_m' and scored_on = 'held_out'
