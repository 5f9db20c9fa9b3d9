-- Where a device was, and with which other, allowing for its errors.

-- Scaling one circle is a hundred times quicker than st_buffer, and true to 0.1% within these limits.
create or replace function wayfix.circle(lon float8, lat float8, radius_m float8)
returns public.geography
language sql immutable strict parallel safe
return case
    when radius_m <= 2000 and abs(lat) <= 70 and abs(lon) <= 179.9
        then
            public.st_affine(
                public.st_buffer(public.st_point(0, 0, 4326), 1, 16),
                radius_m * sqrt(1 - 0.00669438 * sind(lat) ^ 2) / (111319.49 * cosd(lat)), 0, 0,
                radius_m * (1 - 0.00669438 * sind(lat) ^ 2) ^ 1.5 / 110574.27, lon, lat
            )::public.geography
    else (
        select
            public.st_makepolygon(public.st_makeline(
                public.st_project(
                    public.st_point(lon, lat, 4326)::public.geography, radius_m, radians(step % 64 * 5.625)
                )::public.geometry
                order by step
            ))::public.geography
        from generate_series(0, 64) as step
    )
end;

comment on function wayfix.circle is
$$A polygon of 64 sides around a position, anywhere on Earth. NULL if any argument is.
Example:
select round(st_perimeter(wayfix.circle(4.36, 52.01, 100)))
Result:
628$$;

create or replace function wayfix.was_within(
    device text, area public.geography, from_at timestamptz, to_at timestamptz, level float8 default 0.95,
    max_gap interval default '5 minutes'
)
returns table (
    ordinal bigint, answer text, kind text, started_at timestamptz, ended_at timestamptz, verdict text, fix_id bigint,
    lon float8, lat float8, radius_m float8, outside_by_m float8, speed_to_visit_mps float8, reason text,
    circle public.geography
)
language plpgsql stable parallel unsafe
as $$
#variable_conflict use_column
declare
    edge public.geography;
begin
    perform wayfix._require(
        public.geometrytype(area) ~ 'POLYGON' and not public.st_isempty(area::public.geometry),
        'area must be a polygon in longitude and latitude, got %L', left(public.st_astext(area), 40)
    );
    perform wayfix._require(
        public.st_isvalidreason(area::public.geometry) = 'Valid Geometry'
        or public.st_isvalid(public.st_shiftlongitude(area::public.geometry), 0),
        'area must be a valid polygon: %s', public.st_isvalidreason(area::public.geometry)
    );
    perform wayfix._require(isfinite(from_at) and isfinite(to_at), 'from_at and to_at must be instants');
    perform wayfix._require(max_gap > '0', 'max_gap must be positive, got %L', max_gap::text);
    edge := public.st_boundary(area::public.geometry)::public.geography;

    return query
    with measured as materialized (
        select
            fixes.*,
            public.st_distance(edge, spot)
            * case when public.st_distance(area, spot) = 0 then -1 else 1 end + 0 as outside_by_m
        from wayfix.predict_radius(device, level, from_at, to_at) as fixes,
            lateral (select public.st_point(fixes.lon, fixes.lat, 4326)::public.geography as spot) as located
    ),
    judged as (
        select
            *,
            case
                when radius_m is null then 'no_radius'
                when outside_by_m <= -radius_m then 'inside'
                when outside_by_m > radius_m then 'outside'
                else 'uncertain'
            end as verdict
        from measured
    ),
    -- A fix without a radius says nothing about where the device was, so it ends no gap.
    sightings as (
        select fixed_at, fix_id, greatest(outside_by_m - radius_m, 0) as clear_by_m
        from judged where radius_m is not null
        union all values (from_at, 0::bigint, 0::float8), (to_at, null, 0)
    ),
    gaps as (
        select
            fixed_at as started_at,
            lead(fixed_at) over in_time as ended_at,
            clear_by_m + lead(clear_by_m) over in_time as detour_m
        from sightings
        window in_time as (order by fixed_at, fix_id)
    ),
    summary as (
        select
            case
                when count(*) = 0 then 'no_fixes'
                when bool_and(verdict = 'inside') then 'inside_at_every_fix'
                when bool_and(verdict = 'outside') then 'outside_at_every_fix'
                when not bool_or(verdict = 'inside') then 'inconclusive'
                when count(*) filter (where verdict = 'inside') > (1 - level) * count(radius_m)
                    then 'inside_at_some_fixes'
                else 'inside_at_few_fixes'
            end as answer
        from judged
    ),
    timeline as (
        select
            'fix' as kind, fixed_at as started_at, fixed_at as ended_at, verdict, fix_id, lon, lat, radius_m,
            outside_by_m,
            null::float8 as speed_to_visit_mps, reason
        from judged
        union all
        select
            'gap', started_at, ended_at, 'unobserved', null, null, null, null, null,
            detour_m / nullif(date_part('epoch', ended_at - started_at), 0), null
        from gaps
        where ended_at - started_at > max_gap or (ended_at is not null and not exists (select from judged))
    )
    select
        row_number() over (order by started_at, ended_at, fix_id), summary.answer, timeline.*,
        wayfix.circle(lon, lat, radius_m)
    from timeline cross join summary
    order by 1;
end
$$;

comment on function wayfix.was_within is
$$Was the device within the area between two instants? A row per fix, whose calibrated circle is inside, outside or
uncertain (it crosses the edge), or that has no_radius; and a row per unobserved gap longer than max_gap, with the
least speed at which the area could have been visited in it. outside_by_m is from the fix to the edge, negative
inside. answer sums up the fixes, never the gaps; inside_at_few_fixes means no more than the share that is expected to
miss.
Example:
select answer, started_at, verdict
from raw.devices,
    wayfix.was_within(device, wayfix.circle(4.36, 52.01, 500), '2024-03-04 08:00Z', '2024-03-04 10:00Z')
where device = 'phone-1'$$;

create or replace function wayfix._sightings(device text, level float8, from_at timestamptz, to_at timestamptz)
returns table (ordinal bigint, fixed_at timestamptz, lon float8, lat float8, radius_m float8, speed_mps float8)
language sql stable parallel unsafe
as $$
    with steps as (
        select
            *,
            case
                when fixed_at - lag(fixed_at) over in_time <= '5 minutes'
                    then wayfix.distance_m(lon, lat, lag(lon) over in_time, lag(lat) over in_time)
                    / greatest(date_part('epoch', fixed_at - lag(fixed_at) over in_time), 1)
            end as arrival_mps
        from wayfix.predict_radius(device, level, from_at, to_at)
        where reason is distinct from 'flagged'
        window in_time as (order by fixed_at, fix_id)
    )
    -- With no neighbour to show its speed, the device may be on a motorway.
    select
        row_number() over in_time, fixed_at, lon, lat, radius_m,
        coalesce(greatest(arrival_mps, lead(arrival_mps) over in_time), 50)
    from steps
    window in_time as (order by fixed_at, fix_id)
$$;

create or replace function wayfix.were_together(
    device text, other_device text, from_at timestamptz default '-infinity', to_at timestamptz default 'infinity',
    within_m float8 default 100, level float8 default 0.95, max_offset interval default '1 minute',
    max_gap interval default '5 minutes'
)
returns table (
    ordinal bigint, started_at timestamptz, ended_at timestamptz, verdict text, n_pairs bigint,
    median_distance_m float8, least_distance_m float8, greatest_distance_m float8
)
language plpgsql stable parallel unsafe
as $$
#variable_conflict use_column
begin
    perform wayfix._require(device <> other_device, 'device and other_device must be two devices, got %L', device);
    perform wayfix._require(within_m >= 0, 'within_m must be 0 or more, got %s', within_m::text);
    perform wayfix._require(level > 0 and level < 1, 'level must be between 0 and 1, got %s', level::text);
    perform wayfix._require(max_offset >= '0' and max_gap >= '0', 'max_offset and max_gap must not be negative');

    return query
    -- Each circle gets half of the allowed misses, which holds however the two errors depend on each other.
    with sightings as materialized (
        select true as is_first, * from wayfix._sightings(device, (1 + level) / 2, from_at, to_at)
        union all
        select false, * from wayfix._sightings(other_device, (1 + level) / 2, from_at, to_at)
    ),
    merged as (
        select
            is_first, ordinal, fixed_at,
            count(*) filter (where is_first) over so_far as n_first,
            count(*) filter (where not is_first) over so_far as n_other
        from sightings
        window so_far as (order by fixed_at)
    ),
    -- Each fix with the other device's nearest in time, which is the last so far or the next.
    nearest as (
        select distinct on (merged.is_first, merged.ordinal)
            case when merged.is_first then merged.ordinal else partner.ordinal end as first_ordinal,
            case when merged.is_first then partner.ordinal else merged.ordinal end as other_ordinal
        from merged
        cross join (values (0), (1)) as steps (step)
        join sightings as partner
            on partner.is_first = not merged.is_first
            and partner.ordinal = step + case when merged.is_first then merged.n_other else merged.n_first end
        where greatest(merged.fixed_at - partner.fixed_at, partner.fixed_at - merged.fixed_at) <= max_offset
        order by merged.is_first, merged.ordinal, abs(date_part('epoch', merged.fixed_at - partner.fixed_at)), step
    ),
    pairs as materialized (
        select
            least(first.fixed_at, other.fixed_at) as started_at,
            greatest(first.fixed_at, other.fixed_at) as ended_at,
            wayfix.distance_m(first.lon, first.lat, other.lon, other.lat) as distance_m,
            first.radius_m + other.radius_m
            + least(first.speed_mps, other.speed_mps)
            * abs(date_part('epoch', first.fixed_at - other.fixed_at)) as slack_m
        from (select distinct * from nearest) as paired
        join sightings as first on first.is_first and first.ordinal = paired.first_ordinal
        join sightings as other on not other.is_first and other.ordinal = paired.other_ordinal
    ),
    judged as (
        select
            *,
            case
                when slack_m is null then 'no_radius'
                when distance_m + slack_m <= within_m then 'together'
                when distance_m - slack_m > within_m then 'apart'
                else 'possibly_together'
            end as verdict
        from pairs
    ),
    marked as (
        select
            *,
            verdict is distinct from lag(verdict) over in_time
            or started_at - lag(ended_at) over in_time > max_gap as is_new
        from judged
        window in_time as (order by started_at, ended_at, verdict)
    ),
    numbered as (
        select *, count(*) filter (where is_new) over (order by started_at, ended_at, verdict) as episode from marked
    )
    select
        episode, min(started_at), max(ended_at), verdict, count(*),
        percentile_cont(0.5) within group (order by distance_m),
        min(distance_m - least(slack_m, distance_m)) filter (where slack_m is not null), max(distance_m + slack_m)
    from numbered
    group by episode, verdict
    order by episode;
end
$$;

comment on function wayfix.were_together is
$$When were two devices within within_m metres of each other? Each fix is paired with the other device's nearest in
time, at most max_offset away. Allowing for both calibrated errors and for movement between the two instants, a pair
is together, apart, possibly_together or has no_radius. A row per run of pairs with one verdict and no gap over
max_gap, with the least and greatest true distance that they allow. Time between rows was not observed on both.
Example:
select started_at, ended_at, verdict
from raw.devices, wayfix.were_together(device, 'phone-2')
where device = 'phone-1'$$;
