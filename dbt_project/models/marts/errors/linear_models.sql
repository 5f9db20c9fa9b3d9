{{ config(materialized='kept_view') }}

select
    models.model ->> 'configuration' as configuration,
    models.model ->> 'response' as response,
    (models.model #>> '{checks,n_observations}')::integer as n_observations,
    (models.model #>> '{checks,n_incomplete}')::integer as n_incomplete,
    (models.model #>> '{checks,n_groups}')::integer as n_groups,
    models.model #> '{checks,unused_variables}' as unused_variables,
    array(select jsonb_array_elements_text(models.model -> 'terms')) as terms,
    (models.model ->> 'r_squared')::float8 as r_squared,
    (models.model ->> 'residual_sd')::float8 as residual_sd_m,
    models.model ->> 'reason' as reason,
    fitted.version as model_version,
    case when not models.model ? 'reason' then models.model end as model
from {{ ref('int_linear_models_fitted') }} as fitted
cross join lateral jsonb_array_elements(fitted.parameters) as models (model)
