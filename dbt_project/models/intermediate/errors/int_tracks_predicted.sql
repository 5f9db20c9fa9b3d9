{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'day']}]) }}

-- Python is called once for about 100,000 fixes, however small or large the devices and days are.
with parts as (
    select
        device_id,
        day,
        track,
        sources,
        sum(n_fixes + 20) over (order by device_id, day) / 100000 as batch
    from {{ ref('tracks') }} as tracks
    where
        kind = 'measured'
        and not is_reference
        and {{ is_stale('tracks') }}
        and exists (select 1 from {{ ref('error_model') }})
),

-- The days before and after a batch come along as neighbours, so that midnight leaves no seam.
members as (
    select
        neighboured.*,
        joined.member_of
    from (
        select
            *,
            array[lag(batch) over by_day, batch, lead(batch) over by_day] as batches
        from parts
        window by_day as (partition by device_id order by day)
    ) as neighboured
    cross join lateral (select distinct unnest(neighboured.batches) as member_of) as joined
    where joined.member_of is not null
    order by joined.member_of, neighboured.device_id, neighboured.day
),

batches as (
    select
        array_agg(device_id order by device_id, day) as device_ids,
        array_agg(day order by device_id, day) as days,
        array_agg(wayfix.pack(track) order by device_id, day) as parts,
        array_agg(array_to_json(sources)::text order by device_id, day) as sources,
        array_agg(batch = member_of order by device_id, day) as is_wanted
    from members
    group by member_of
),

predicted as (
    select
        batches.device_ids[answers.part] as device_id,
        batches.days[answers.part] as day,
        answers.predictions::geometry as predictions
    from batches
    cross join lateral wayfix._predict_errors(
        (select parameters from {{ ref('error_model') }}),
        batches.device_ids,
        batches.parts,
        batches.sources,
        batches.is_wanted,
        (select towers from {{ ref('int_towers_packed') }})
    ) as answers
)

-- With its own copy of the track, a row stays true while `tracks` is refilled.
select
    {{ device_columns('days') }},
    days.day,
    days.day_name,
    days.n_flagged,
    days.last_load_id,
    case when predicted.day is null then (select reason from {{ ref('int_calibration_checked') }}) end as reason,
    case when predicted.day is not null then (select version from {{ ref('error_model') }}) end as model_version,
    predicted.predictions,
    tracks.track,
    tracks.fix_ids
from {{ ref('int_days_recorded') }} as days
left join predicted on days.device_id = predicted.device_id and days.day = predicted.day
left join {{ ref('tracks') }} as tracks
    on
        days.subject_id = tracks.subject_id
        and predicted.device_id = tracks.device_id
        and predicted.day = tracks.day
        and tracks.kind = 'measured'
where days.kind = 'measured' and not days.is_reference and {{ is_stale('days') }}
