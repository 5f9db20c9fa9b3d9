{{ config(materialized='kept_view') }}

select
    models.configuration,
    models.response,
    scores.scored_on,
    scores.interval_kind,
    scores.n_observations,
    models.n_groups,
    scores.n_unanswered,
    scores.coverage,
    scores.mean_predicted as mean_predicted_m,
    scores.sd_predicted as sd_predicted_m,
    scores.mean_width as mean_width_m,
    scores.sd_width as sd_width_m,
    scores.median_width as median_width_m,
    models.model_version
from {{ ref('linear_models') }} as models
-- Not wayfix.linear_scores, which the dashboard role may not call.
cross join lateral jsonb_to_recordset(models.model -> 'scores') as scores (
    scored_on text, interval_kind text, n_observations integer, n_unanswered integer, coverage float8,
    mean_predicted float8, sd_predicted float8, mean_width float8, sd_width float8, median_width float8
)
