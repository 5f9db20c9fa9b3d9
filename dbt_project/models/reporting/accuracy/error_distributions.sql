{{ config(shows='open') }}

select
    configuration,
    factor,
    level,
    measure,
    up_to_m,
    n_fixes,
    cumulative_share
from {{ ref('accuracy_distributions') }}
