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
cross join lateral wayfix.linear_scores(models.model) as scores
