{{ config(versioned_by='content', indexes=[{'columns': ['cell']}]) }}

-- wayfix._time_cells routes over {{ ref('road_links') }}.
select timed.*
from wayfix._time_cells((
    select array_agg(cell)
    from {{ ref('int_cells_covered') }}
    where
        middle is not null
        and cell in (select unnest(entered_cells) from {{ ref('int_histories_packed') }} where not is_reference)
)) as timed
