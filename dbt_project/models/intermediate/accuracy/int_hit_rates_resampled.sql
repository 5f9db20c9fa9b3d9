with blocks as (
    select
        configuration,
        {{ logbook_factors() | join(', ') }},
        experiment,
        date_bin('10 minutes', fixed_at, 'epoch') as block_start,
        count(*) as n_fixes,
        count(*) filter (where is_hit) as n_hits
    from {{ ref('fix_errors') }}
    where accuracy_m is not null
    group by configuration, {{ logbook_factors() | join(', ') }}, experiment, block_start
),

-- Devices that travel together err together, so a unit spans devices.
units as (
    select
        blocks.configuration,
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
    group by blocks.configuration, levels.factor, levels.level, sizes.coarseness, sizes.unit, sizes.name
),

-- The coarsest unit of which there are enough; failing that, the finest.
chosen as (
    select distinct on (configuration, factor, level)
        configuration,
        factor,
        level,
        unit,
        count(*) as n_units,
        array_agg(n_hits order by n_hits, n_fixes) as hits,
        array_agg(n_fixes order by n_hits, n_fixes) as totals
    from units
    group by configuration, factor, level, coarseness, unit
    having bool_and(is_named) and (count(*) >= {{ setting('min_resampled_units') }} or coarseness = 1)
    order by configuration asc, factor asc, level asc, coarseness desc
)

select
    chosen.configuration,
    chosen.factor,
    chosen.level,
    bounds.low as hit_rate_low,
    bounds.high as hit_rate_high,
    chosen.unit as resampled_unit,
    chosen.n_units as n_resampled_units
from chosen
cross join lateral wayfix.rate_interval(chosen.hits, chosen.totals) as bounds
