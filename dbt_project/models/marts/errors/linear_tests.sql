{{ config(materialized='kept_view') }}

select
    models.configuration,
    models.response,
    tests.*,
    models.model_version
from {{ ref('linear_models') }} as models
cross join lateral wayfix.linear_tests(models.model) as tests
