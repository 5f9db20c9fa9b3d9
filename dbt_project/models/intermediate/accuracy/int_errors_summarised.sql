-- Fixes are gathered once, by their combination of conditions. Each factor's groups are sums of these cells.
with cells as (
    select
        configuration,
        {{ logbook_factors() | join(', ') }},
        count(*) as n_fixes,
        count(accuracy_m) as n_with_radius,
        count(*) filter (where is_hit) as n_hits,
        string_agg(float8send(accuracy_m), '') as radii,
        string_agg(float8send(error_m), '') as errors,
        string_agg(float8send(error_m / accuracy_m), '') as ratios
    from {{ ref('fix_errors') }}
    group by configuration, {{ logbook_factors() | join(', ') }}
),

summarised as materialized (
    select
        cells.configuration,
        levels.factor,
        levels.level,
        sum(cells.n_fixes)::bigint as n_fixes,
        sum(cells.n_with_radius)::bigint as n_with_radius,
        sum(cells.n_hits)::bigint as n_hits,
        wayfix._summary(string_agg(cells.radii, '')) as radii,
        wayfix._summary(string_agg(cells.errors, '')) as errors,
        wayfix._summary(string_agg(cells.ratios, '')) as ratios
    from cells
    cross join lateral {{ by_factor('cells') }} as levels
    group by cells.configuration, levels.factor, levels.level
)

select
    configuration,
    factor,
    level,
    n_fixes,
    n_with_radius,
    n_hits,
    n_hits::float8 / nullif(n_with_radius, 0) as hit_rate,
    {% for measure, summary in [('accuracy', 'radii'), ('error', 'errors')] %}
        {% for statistic in ['median', 'rms', 'p68', 'p95'] %}
            ({{ summary }} ->> '{{ statistic }}')::float8 as {{ statistic }}_{{ measure }}_m,
        {% endfor %}
    {% endfor %}
    (ratios ->> 'holding_68')::float8 as radius_factor_68,
    (ratios ->> 'holding_95')::float8 as radius_factor_95
from summarised
