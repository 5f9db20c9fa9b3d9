{{ config(versioned_by='content') }}

{%- set budget = setting('max_calibration_fixes') %}

with strata as materialized (
    select
        subject_id,
        device_id,
        date_bin('1 day', fixed_at, 'epoch') as day_start,
        experiment,
        configuration,
        count(*) as n_fixes
    from {{ ref('fix_errors') }}
    group by 1, 2, 3, 4, 5
),

-- A fit reads whole days of track for the neighbours of its fixes, so configurations take turns at a limited number.
day_turns as (
    select
        tracks.device_id,
        known.day_start,
        tracks.n_fixes,
        md5(tracks.device || date_part('epoch', known.day_start)) as lot,
        row_number() over (
            partition by known.configuration order by md5(tracks.device || date_part('epoch', known.day_start))
        ) as turn
    from (
        select
            subject_id,
            device_id,
            day_start,
            min(configuration) as configuration
        from strata
        group by 1, 2, 3
    ) as known
    inner join {{ ref('tracks') }} as tracks
        on
            known.subject_id = tracks.subject_id
            and known.device_id = tracks.device_id
            and tracks.kind = 'measured'
            and (known.day_start at time zone 'UTC')::date = tracks.day
),

days as (
    select
        device_id,
        day_start,
        row_number() over in_turn <= 30 or sum(n_fixes + 500) over in_turn <= 25 * {{ budget }} as is_read
    from day_turns
    window in_turn as (order by turn, lot)
),

-- An even sample, except that small strata keep more.
rates as materialized (
    select
        strata.*,
        greatest(
            {{ budget }} / sum(strata.n_fixes) over (), {{ budget }} / 4.0 / count(*) over () / strata.n_fixes
        )::float8 as rate
    from strata
    inner join days on strata.device_id = days.device_id and strata.day_start = days.day_start
    where days.is_read
),

-- Most fixes lose the draw at any rate. The offset keeps the planner from joining them first.
drawn as (
    select *
    from (
        select
            *,
            (hashint8extended((date_part('epoch', fixed_at) * 1000)::bigint, hashtext(device)) & 4294967295)
            / 4294967296::float8 as lot
        from {{ ref('fix_errors') }}
    ) as lots
    where lot < (select max(rates.rate) from rates)
    offset 0
),

sampled as materialized (
    select
        errors.subject,
        errors.device,
        errors.fixed_at,
        errors.lon,
        errors.lat,
        errors.accuracy_m,
        errors.error_m,
        errors.source,
        errors.experiment,
        errors.configuration,
        errors.environment,
        errors.transport,
        errors.weather,
        errors.traffic,
        errors.subject_id,
        errors.device_id,
        errors.fix_id,
        rates.day_start,
        row_number() over () as ordinal
    from drawn as errors
    inner join rates
        on
            errors.device_id = rates.device_id
            and date_bin('1 day', errors.fixed_at, 'epoch') = rates.day_start
            and coalesce(errors.experiment, '') = coalesce(rates.experiment, '')
            and errors.configuration = rates.configuration
    where errors.lot < rates.rate
),

towers as (
    select measured.*
    from (
        select
            array_agg(lon order by ordinal) as lons,
            array_agg(lat order by ordinal) as lats,
            array_agg(date_part('epoch', fixed_at) order by ordinal) as times
        from sampled
        where (select n_sites > 0 from {{ ref('int_towers_packed') }})
    ) as positions
    cross join wayfix._nearest_towers(
        positions.lons, positions.lats, positions.times, (select towers from {{ ref('int_towers_packed') }})
    ) as measured
),

-- Without a logbook, the five folds are made of days if there are five, and else of three-hour blocks.
blocks as (
    select case when count(distinct day_start) >= 5 then 'day' else '3 hours' end as unit
    from rates
    where experiment is null
)

select
    sampled.subject,
    sampled.device,
    sampled.fixed_at,
    sampled.lon,
    sampled.lat,
    sampled.accuracy_m,
    sampled.error_m,
    sampled.source,
    case when sampled.experiment is null then blocks.unit else 'experiment' end as grouped_by,
    coalesce(sampled.experiment, to_char(
        case when blocks.unit = 'day' then sampled.day_start else date_bin('3 hours', sampled.fixed_at, 'epoch') end
        at time zone 'UTC',
        'YYYY-MM-DD HH24:MI'
    )) as group_name,
    sampled.configuration,
    sampled.environment,
    sampled.transport,
    sampled.weather,
    sampled.traffic,
    {%- for column in tower_columns() %}
        towers.{{ column }},
    {%- endfor %}
    sampled.subject_id,
    sampled.device_id,
    sampled.fix_id
from sampled
cross join blocks
left join towers on sampled.ordinal = towers.ordinal
