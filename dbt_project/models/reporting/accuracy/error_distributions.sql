{{ config(shows='open') }}

-- Every fifth edge of the mart's bins, from 1 m to 10 km. The margin absorbs rounding.
with edges as (
    select 10 ^ (quarter / 4::float8) as edge_m from generate_series(0, 16) as quarters (quarter)
)

select
    bins.configuration,
    bins.factor,
    bins.level,
    bins.measure,
    round(edges.edge_m::numeric, 2 - floor(log(edges.edge_m))::integer)::float8 as up_to_m,
    coalesce(max(bins.cumulative_share) filter (where bins.up_to_m < 1.001 * edges.edge_m), 0) as cumulative_share
from {{ ref('accuracy_distributions') }} as bins
cross join edges
group by bins.configuration, bins.factor, bins.level, bins.measure, edges.edge_m
