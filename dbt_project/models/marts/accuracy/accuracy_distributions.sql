{%- set bins_per_decade = 20 %}
{%- set lowest_bin = -bins_per_decade %}

-- Bins are even on a logarithmic scale; the lowest takes all up to 0.1 m.
with binned as (
    {% for measure in ['accuracy', 'error'] %}
        select
            configuration,
            {{ logbook_factors() | join(', ') }},
            '{{ measure }}' as measure,
            greatest(ceil({{ bins_per_decade }} * log(greatest({{ measure }}_m, 0.01))), {{ lowest_bin }}) as bin,
            count(*) as n_fixes
        from {{ ref('fix_errors') }}
        where {{ measure }}_m is not null
        group by configuration, {{ logbook_factors() | join(', ') }}, bin
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

grouped as (
    select
        binned.configuration,
        levels.factor,
        levels.level,
        binned.measure,
        binned.bin,
        sum(binned.n_fixes)::bigint as n_fixes
    from binned
    cross join lateral {{ by_factor('binned') }} as levels
    group by binned.configuration, levels.factor, levels.level, binned.measure, binned.bin
)

select
    configuration,
    factor,
    level,
    measure,
    case when bin = {{ lowest_bin }} then 0 else 10 ^ ((bin - 1) / {{ bins_per_decade }}) end as above_m,
    10 ^ (bin / {{ bins_per_decade }}) as up_to_m,
    n_fixes,
    n_fixes / (sum(n_fixes) over distribution)::float8 as share,
    (sum(n_fixes) over (distribution order by bin))::float8 / sum(n_fixes) over distribution as cumulative_share
from grouped
window distribution as (partition by configuration, factor, level, measure)
