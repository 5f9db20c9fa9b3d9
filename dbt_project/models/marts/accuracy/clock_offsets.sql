{{ config(refill_by='device') }}

-- A clock set to the wrong zone can be 14 hours out, so references are read a day to either side.
with pairs as (
    select distinct
        periods.subject_id,
        periods.device_id,
        tracks.day,
        unnest(periods.reference_device_ids) as reference_device_id
    from {{ ref('int_periods_paired') }} as periods
    inner join {{ ref('tracks') }} as tracks
        on
            periods.subject_id = tracks.subject_id
            and periods.device_id = tracks.device_id
            and tracks.kind = 'measured'
            and tracks.ended_at >= periods.started_at - interval '14 hours'
            and tracks.started_at < periods.ended_at + interval '14 hours'
    where {{ is_stale('periods') }}
)

select
    tracks.subject,
    tracks.device,
    tracks.day,
    reference.device as reference_device,
    estimate.verdict,
    estimate.offset_s,
    estimate.n_fixes,
    estimate.median_error_m,
    estimate.median_corrected_error_m,
    pairs.subject_id,
    pairs.device_id
from pairs
inner join {{ ref('tracks') }} as tracks
    on
        pairs.subject_id = tracks.subject_id
        and pairs.device_id = tracks.device_id
        and tracks.kind = 'measured'
        and pairs.day = tracks.day
cross join
    lateral (
        select
            parts.device,
            array_agg(parts.track order by parts.day) as parts
        from {{ ref('tracks') }} as parts
        where
            parts.subject_id = pairs.subject_id
            and parts.device_id = pairs.reference_device_id
            and parts.kind = 'measured'
            and parts.day between pairs.day - 1 and pairs.day + 1
        group by parts.device
    ) as reference
cross join lateral wayfix.clock_offset(
    tracks.track, reference.parts, max_gap_s => {{ setting('max_reference_gap_s') }}
) as estimate
