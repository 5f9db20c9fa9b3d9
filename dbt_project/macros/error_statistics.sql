{# The statistics of `errors`, which is shaped like fix_errors, by the columns `keys`, factor and level. #}
{% macro errors_summarised(errors, keys) %}
    -- Fixes are gathered once, by their combination of conditions. Each factor's groups are sums of these cells.
    with cells as (
        select
            {{ keys }},
            {{ logbook_factors() | join(', ') }},
            count(*) as n_fixes,
            count(accuracy_m) as n_with_radius,
            count(*) filter (where is_hit) as n_hits,
            string_agg(float8send(accuracy_m), '') as radii,
            string_agg(float8send(error_m), '') as errors,
            string_agg(float8send(error_m / accuracy_m), '') as ratios
        from {{ errors }}
        group by {{ keys }}, {{ logbook_factors() | join(', ') }}
    ),

    summarised as materialized (
        select
            {{ keys }},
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
        group by {{ keys }}, levels.factor, levels.level
    )

    select
        {{ keys }},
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
{% endmacro %}

{# The interval of the hit rate of the same groups. #}
{% macro hit_rates_resampled(errors, keys) %}
    with blocks as (
        select
            {{ keys }},
            {{ logbook_factors() | join(', ') }},
            experiment,
            date_bin('10 minutes', fixed_at, 'epoch') as block_start,
            count(*) as n_fixes,
            count(*) filter (where is_hit) as n_hits
        from {{ errors }}
        where accuracy_m is not null
        group by {{ keys }}, {{ logbook_factors() | join(', ') }}, experiment, block_start
    ),

    -- Devices that travel together err together, so a unit spans devices.
    units as (
        select
            {{ keys }},
            levels.factor,
            levels.level,
            sizes.coarseness,
            sizes.unit,
            sum(blocks.n_fixes)::bigint as n_fixes,
            sum(blocks.n_hits)::bigint as n_hits,
            bool_and(sizes.name is not null) as is_named
        from blocks
        cross join lateral {{ by_factor('blocks') }} as levels
        cross join
            lateral (
                values
                (4, 'experiment', blocks.experiment),
                (3, 'day', date_bin('1 day', blocks.block_start, 'epoch')::text),
                (2, 'hour', date_bin('1 hour', blocks.block_start, 'epoch')::text),
                (1, '10 minutes', blocks.block_start::text)
            ) as sizes (coarseness, unit, name)
        group by {{ keys }}, levels.factor, levels.level, sizes.coarseness, sizes.unit, sizes.name
    ),

    -- The coarsest unit of which there are enough; failing that, the finest.
    chosen as (
        select distinct on ({{ keys }}, factor, level)
            {{ keys }},
            factor,
            level,
            unit,
            count(*) as n_units,
            array_agg(n_hits order by n_hits, n_fixes) as hits,
            array_agg(n_fixes order by n_hits, n_fixes) as totals
        from units
        group by {{ keys }}, factor, level, coarseness, unit
        having bool_and(is_named) and (count(*) >= {{ setting('min_resampled_units') }} or coarseness = 1)
        order by {{ keys }}, factor, level, coarseness desc
    )

    select
        {{ keys }},
        chosen.factor,
        chosen.level,
        bounds.low as hit_rate_low,
        bounds.high as hit_rate_high,
        chosen.unit as resampled_unit,
        chosen.n_units as n_resampled_units
    from chosen
    cross join lateral wayfix.rate_interval(chosen.hits, chosen.totals) as bounds
{% endmacro %}
