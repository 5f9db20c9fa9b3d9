-- Fixes are gathered by their combination of conditions once, so that no factor has to sort them by its names.
with cells as (
    select
        configuration,
        {{ logbook_factors() | join(', ') }},
        array_agg(accuracy_m) as radii,
        array_agg(error_m) as errors
    from {{ ref('fix_errors') }}
    group by configuration, {{ logbook_factors() | join(', ') }}
),

unpacked as (
    select
        configuration,
        factor,
        level,
        unnest(radii) as accuracy_m,
        unnest(errors) as error_m
    from (
        select
            cells.configuration,
            levels.factor,
            levels.level,
            cells.radii,
            cells.errors
        from cells
        cross join lateral {{ by_factor('cells') }} as levels
        order by cells.configuration, levels.factor, levels.level
    ) as ordered
),

summarised as (
    select
        configuration,
        factor,
        level,
        count(*) as n_fixes,
        count(accuracy_m) as n_with_radius,
        count(*) filter (where error_m < accuracy_m) as n_hits,
        sqrt(avg(accuracy_m * accuracy_m)) as rms_accuracy_m,
        sqrt(avg(error_m * error_m)) as rms_error_m,
        percentile_cont(array[0.5, 0.68, 0.95]) within group (order by accuracy_m) as radii,
        percentile_cont(array[0.5, 0.68, 0.95]) within group (order by error_m) as errors,
        percentile_disc(array[0.68, 0.95]) within group (order by error_m / accuracy_m) as factors
    from unpacked
    group by configuration, factor, level
)

select
    configuration,
    factor,
    level,
    n_fixes,
    n_with_radius,
    n_hits,
    n_hits::float8 / nullif(n_with_radius, 0) as hit_rate,
    radii[1] as median_accuracy_m,
    rms_accuracy_m,
    radii[2] as p68_accuracy_m,
    radii[3] as p95_accuracy_m,
    errors[1] as median_error_m,
    rms_error_m,
    errors[2] as p68_error_m,
    errors[3] as p95_error_m,
    factors[1] as radius_factor_68,
    factors[2] as radius_factor_95
from summarised
