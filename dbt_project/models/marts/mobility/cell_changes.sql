{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('grouped') }},
    links.link ->> 0 as cell_key,
    links.link ->> 1 as other_cell_key,
    (links.link ->> 2)::integer as n_changes,
    (links.link ->> 3)::integer as n_flips
from {{ ref('int_cells_grouped') }} as grouped
cross join lateral jsonb_array_elements(grouped.found -> 'links') as links (link)
