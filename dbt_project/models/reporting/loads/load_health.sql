{{ config(shows='open') }}

select
    load_id,
    loaded_at,
    format,
    is_simulated,
    n_read,
    n_loaded,
    n_rejected,
    n_unused
from {{ source('raw', 'loads') }}
