{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'fixed_at']}]) }}

{%- set max_gap = 'make_interval(secs => ' ~ setting('max_reference_gap_s') ~ ')' %}
{%- set window_width = "greatest(interval '10 minutes', 4 * " ~ max_gap ~ ')' %}

with periods as (
    select * from {{ ref('int_periods_paired') }} as periods
    where {{ is_stale('periods') }}
),

-- Reference points as short arrays, in which width_bucket finds a fix's neighbours without sorting the fixes.
-- Each window reaches one gap beyond its ends. Each load is a track of its own, so overlapping loads need no merging.
reference_windows as materialized (
    select
        subject_id,
        device_id,
        window_start,
        array_agg(fixed_at order by fixed_at, fix_id) as times,
        array_agg(lon order by fixed_at, fix_id) as lons,
        array_agg(lat order by fixed_at, fix_id) as lats,
        array_agg(coalesce(segment, 0) order by fixed_at, fix_id) as segments
    from (
        select
            subject_id,
            device_id,
            load_id,
            fix_id,
            fixed_at,
            lon,
            lat,
            segment,
            generate_series(
                date_bin({{ window_width }}, fixed_at - {{ max_gap }}, 'epoch'),
                fixed_at + {{ max_gap }},
                {{ window_width }}
            ) as window_start
        from {{ ref('stg_raw__fixes') }} as points
        where
            {{ is_stale_subject('points') }}
            and device_id = any(array(select distinct unnest(reference_device_ids) from periods))
            and is_usable
            and kind = 'measured'
            and coalesce(source, 'gps') not in ('wifi', 'cell', 'network')
            and not coalesce('estimated_position' = any(flags), false)
    ) as spread
    group by subject_id, device_id, load_id, window_start
),

paired as (
    select
        periods.*,
        fixes.*
    from periods
    cross join lateral (
        select
            fixes.fix_id,
            fixes.fixed_at,
            fixes.lon,
            fixes.lat,
            fixes.accuracy_m,
            fixes.source
        from {{ ref('fixes') }} as fixes
        where
            fixes.subject_id = periods.subject_id
            and fixes.device_id = periods.device_id
            and fixes.fixed_at >= periods.started_at
            and fixes.fixed_at < periods.ended_at
            and fixes.kind = 'measured'
            and fixes.is_usable
        offset 0  -- one index scan per period, however many periods a device has
    ) as fixes
),

bracketed as (
    select
        paired.*,
        windows.device_id as reference_device_id,
        windows.times[earlier.n] as earlier_at,
        windows.times[later.n] - windows.times[earlier.n] as gap,
        windows.lons[earlier.n] as earlier_lon,
        windows.lats[earlier.n] as earlier_lat,
        windows.lons[later.n] as later_lon,
        windows.lats[later.n] as later_lat,
        windows.segments[earlier.n] = windows.segments[later.n] as is_unbroken
    from paired
    left join reference_windows as windows
        on
            paired.subject_id = windows.subject_id
            and date_bin({{ window_width }}, paired.fixed_at, 'epoch') = windows.window_start
            and windows.device_id = any(paired.reference_device_ids)
            and paired.surveyed_lon is null
    cross join lateral (select width_bucket(paired.fixed_at, windows.times) as n) as earlier
    cross join lateral (select earlier.n + (windows.times[earlier.n] < paired.fixed_at)::integer as n) as later
    offset 0  -- leaves the arrays behind
),

interpolated as (
    select
        subject_id,
        device_id,
        fix_id,
        fixed_at,
        lon,
        lat,
        accuracy_m,
        source,
        experiment,
        configuration,
        environment,
        transport,
        weather,
        traffic,
        gap,
        reference_device_id,
        case
            when surveyed_lon is not null or (gap <= {{ max_gap }} and is_unbroken) then null
            when gap <= {{ max_gap }} then 'segment_break'
            when cardinality(reference_device_ids) = 0 then 'no_reference'
            else 'reference_gap'
        end as reason,
        coalesce(surveyed_lon, wayfix._lon_between(earlier_lon, earlier_lat, later_lon, later_lat, fraction))
            as true_lon,
        coalesce(surveyed_lat, wayfix._lat_between(earlier_lon, earlier_lat, later_lon, later_lat, fraction))
            as true_lat
    from (
        select
            *,
            coalesce(date_part('epoch', fixed_at - earlier_at) / nullif(date_part('epoch', gap), 0), 0) as fraction
        from bracketed
        offset 0
    ) as timed
),

-- Of several references the densest is used, unless the next best contradicts it.
ranked as (
    select
        *,
        row_number() over by_preference as preference,
        case
            when reason is null and lead(reason, 1, 'none') over by_preference is null
                then wayfix.distance_m(
                    true_lon, true_lat, lead(true_lon) over by_preference, lead(true_lat) over by_preference
                )
        end > {{ setting('max_reference_disagreement_m') }} as is_contradicted
    from interpolated
    window by_preference as (partition by fix_id order by reason desc nulls first, gap asc, true_lon asc, true_lat asc)
),

chosen as (
    select
        *,
        reason is null and is_contradicted is not true as has_truth
    from ranked
    where preference = 1
)

select
    subject_id,
    device_id,
    fix_id,
    fixed_at,
    lon,
    lat,
    accuracy_m,
    case when has_truth then true_lon end as true_lon,
    case when has_truth then true_lat end as true_lat,
    case when has_truth then wayfix.distance_m(lon, lat, true_lon, true_lat) end as error_m,
    case when has_truth then date_part('epoch', gap) end as reference_gap_s,
    case when has_truth then reference_device_id end as reference_device_id,
    source,
    experiment,
    coalesce(configuration, source, 'unknown') as configuration,
    environment,
    transport,
    weather,
    traffic,
    case when is_contradicted then 'references_disagree' else reason end as reason
from chosen
