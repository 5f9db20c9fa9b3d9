{# Each of `fixes` with its true position, for the stale devices. `days` is shaped like int_days_recorded. #}
{% macro located(fixes, days) %}
    {%- set max_gap = 'make_interval(secs => ' ~ setting('max_reference_gap_s') ~ ')' %}

    with period_days as (
        select
            periods.*,
            greatest(periods.started_at, days.started_at) as first_at,
            least(periods.ended_at - interval '1 microsecond', days.ended_at) as last_at
        from {{ ref('int_periods_paired') }} as periods
        inner join {{ days }} as days
            on periods.device_id = days.device_id and periods.started_at <= days.ended_at and periods.ended_at > days.started_at
        where days.kind = 'measured' and {{ is_stale('periods') }}
    ),

    -- Each reference file as arrays, in which width_bucket finds a fix's neighbours without any large sort.
    spans as materialized (
        select
            period_days.*,
            reference.*
        from period_days
        left join lateral (
            select
                device_id as reference_device_id,
                min(fixed_at) as reference_first_at,
                max(fixed_at) as reference_last_at,
                array_agg(fixed_at order by fixed_at, fix_id) as times,
                array_agg(lon order by fixed_at, fix_id) as lons,
                array_agg(lat order by fixed_at, fix_id) as lats,
                array_agg(coalesce(segment, 0) order by fixed_at, fix_id) as segments,
                count(*) over () > 1 as has_rivals
            from {{ ref('stg_raw__fixes') }} as points
            where
                period_days.surveyed_lon is null
                and points.subject_id = period_days.subject_id
                and points.device_id = any(period_days.reference_device_ids)
                and points.fixed_at between period_days.first_at - {{ max_gap }} and period_days.last_at + {{ max_gap }}
                and points.is_usable
                and points.kind = 'measured'
                and coalesce(points.source, 'gps') not in ('wifi', 'cell', 'network')
                and not coalesce('estimated_position' = any(points.flags), false)
            group by device_id, load_id
        ) as reference on true
        where reference.times is not null or period_days.surveyed_lon is not null
    ),

    -- Each `offset 0` has a value worked out once, however often the next step uses it.
    interpolated as not materialized (
        select
            spans.subject_id,
            spans.device_id,
            spans.experiment,
            spans.configuration,
            spans.environment,
            spans.transport,
            spans.weather,
            spans.traffic,
            spans.reference_device_id,
            coalesce(spans.has_rivals, false) as has_rivals,
            located.*
        from spans
        cross join
            lateral (
                select
                    fix_id,
                    fixed_at,
                    lon,
                    lat,
                    accuracy_m,
                    source,
                    gap,
                    case when spans.segments[earlier] <> spans.segments[later] then 'segment_break' end as reason,
                    coalesce(spans.surveyed_lon, wayfix._lon_between(
                        spans.lons[earlier], spans.lats[earlier], spans.lons[later], spans.lats[later], fraction
                    )) as true_lon,
                    coalesce(spans.surveyed_lat, wayfix._lat_between(
                        spans.lons[earlier], spans.lats[earlier], spans.lons[later], spans.lats[later], fraction
                    )) as true_lat
                from (
                    select
                        neighboured.*,
                        next_point.later,
                        spans.times[next_point.later] - spans.times[earlier] as gap,
                        coalesce(
                            date_part('epoch', fixed_at - spans.times[earlier])
                            / nullif(date_part('epoch', spans.times[earlier + 1] - spans.times[earlier]), 0),
                            0
                        ) as fraction
                    from (
                        select
                            fixes.fix_id,
                            fixes.fixed_at,
                            fixes.lon,
                            fixes.lat,
                            fixes.accuracy_m,
                            fixes.source,
                            width_bucket(fixes.fixed_at, spans.times) as earlier
                        from {{ fixes }} as fixes
                        where
                            fixes.subject_id = spans.subject_id
                            and fixes.device_id = spans.device_id
                            and fixes.fixed_at >= greatest(spans.first_at, spans.reference_first_at)
                            and fixes.fixed_at <= least(spans.last_at, spans.reference_last_at)
                            and fixes.kind = 'measured'
                            and fixes.is_usable
                        offset 0
                    ) as neighboured
                    cross join lateral (select earlier + (spans.times[earlier] < fixed_at)::integer as later) as next_point
                    offset 0
                ) as bracketed
                where gap <= {{ max_gap }} or spans.surveyed_lon is not null
                offset 0
            ) as located
    ),

    -- Of several references the densest is used, unless the next best contradicts it.
    chosen as (
        select
            *,
            1 as preference,
            0 as disagreement_m
        from interpolated
        where not has_rivals
        union all
        select
            *,
            row_number() over by_preference as preference,
            case
                when lead(reason, 1, 'no rival') over by_preference is null
                    then wayfix.distance_m(
                            true_lon, true_lat, lead(true_lon) over by_preference, lead(true_lat) over by_preference
                        )
                else 0
            end as disagreement_m
        from interpolated
        where has_rivals
        window by_preference as (partition by fix_id order by reason nulls first, gap, true_lon, true_lat)
    )

    select
        subject_id,
        device_id,
        fix_id,
        fixed_at,
        lon,
        lat,
        accuracy_m,
        case when outcome.has_truth then true_lon end as true_lon,
        case when outcome.has_truth then true_lat end as true_lat,
        case when outcome.has_truth then wayfix.distance_m(lon, lat, true_lon, true_lat) end as error_m,
        date_part('epoch', gap) as reference_gap_s,
        reference_device_id,
        source,
        experiment,
        coalesce(configuration, source, 'unknown') as configuration,
        environment,
        transport,
        weather,
        traffic,
        case when not outcome.has_truth then coalesce(reason, 'references_disagree') end as reason
    from chosen
    cross join
        lateral (
            select reason is null and disagreement_m <= {{ setting('max_reference_disagreement_m') }} as has_truth
        ) as outcome
    where preference = 1
{% endmacro %}
