{{ config(materialized='kept_view') }}

select
    models.configuration,
    models.response,
    coefficients.*,
    models.model_version
from {{ ref('linear_models') }} as models
cross join lateral wayfix.linear_coefficients(models.model) as coefficients
