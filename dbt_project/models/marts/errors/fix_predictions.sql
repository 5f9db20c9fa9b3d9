{{ config(materialized='kept_view', refill_by='device') }}

with unpacked as (
    select
        tracks.subject,
        tracks.device,
        tracks.subject_id,
        tracks.device_id,
        tracks.day,
        predicted.model_version,
        unnest(tracks.fix_ids) as fix_id,
        (st_dumppoints(tracks.track)).geom as fix,
        (st_dumppoints(predicted.predictions)).geom as prediction
    from {{ ref('tracks') }} as tracks
    left join {{ ref('int_tracks_predicted') }} as predicted
        on
            tracks.subject_id = predicted.subject_id
            and tracks.device_id = predicted.device_id
            and tracks.day = predicted.day
    where tracks.kind = 'measured' and not tracks.is_reference
)

select
    subject,
    device,
    to_timestamp(st_m(fix)) as fixed_at,
    st_x(fix) as lon,
    st_y(fix) as lat,
    nullif(st_z(fix), 'NaN') as accuracy_m,
    nullif(st_x(prediction), 0) as radius_68_m,
    nullif(st_y(prediction), 0) as radius_95_m,
    case
        when prediction is not null
            then (array[
                'unfamiliar_source', 'unfamiliar_radius', 'unfamiliar_sampling', 'unfamiliar_speed', 'unfamiliar_jump',
                'too_little_calibration_data'
            ])[st_m(prediction)::integer]
        when exists (select 1 from {{ ref('calibration_fixes') }}) then 'too_little_calibration_data'
        else 'no_calibration_data'
    end as reason,
    st_z(prediction)::integer as inputs,
    model_version,
    day,
    subject_id,
    device_id,
    fix_id
from unpacked
where fix_id is not null

union all

select
    subject,
    device,
    fixed_at,
    lon,
    lat,
    accuracy_m,
    null as radius_68_m,
    null as radius_95_m,
    'flagged' as reason,
    null as inputs,
    null as model_version,
    (fixed_at at time zone 'UTC')::date as day,
    subject_id,
    device_id,
    fix_id
from {{ ref('fixes') }}
where kind = 'measured' and not is_reference and not is_usable
