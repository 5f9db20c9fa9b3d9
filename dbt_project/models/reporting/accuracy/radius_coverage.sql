{{ config(shows='open') }}

select
    model,
    coalesce(configuration, 'all') as configuration,
    level as promised_share,
    coverage as held_share,
    median_width_m,
    n_fixes,
    n_unanswered
from {{ ref('error_model_scores') }}
