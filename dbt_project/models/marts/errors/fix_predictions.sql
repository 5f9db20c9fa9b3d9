{{ config(materialized='kept_view', refill_by='device') }}

with unpacked as (
    select
        {{ device_columns('days') }},
        days.day,
        days.model_version,
        unnest(days.fix_ids) as fix_id,
        (st_dumppoints(days.track)).geom as fix,
        (st_dumppoints(days.predictions)).geom as prediction
    from {{ ref('int_tracks_predicted') }} as days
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
    (array[
        'unfamiliar_source', 'unfamiliar_radius', 'unfamiliar_sampling', 'unfamiliar_speed', 'unfamiliar_jump',
        'too_little_calibration_data'
    ])[st_m(prediction)::integer] as reason,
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
    days.subject,
    days.device,
    fixes.fixed_at,
    fixes.lon,
    fixes.lat,
    fixes.accuracy_m,
    null as radius_68_m,
    null as radius_95_m,
    case when fixes.is_usable then days.reason else 'flagged' end as reason,
    null as inputs,
    null as model_version,
    days.day,
    days.subject_id,
    days.device_id,
    fixes.fix_id
from {{ ref('int_tracks_predicted') }} as days
cross join
    lateral (
        select fixes.* from {{ ref('stg_raw__fixes') }} as fixes
        where
            {{ same_day('fixes') }}
            and fixes.kind = 'measured'
            and (days.reason is not null or not fixes.is_usable)
            and {{ is_shown('fixes', 'days') }}
        offset 0
    ) as fixes
where days.reason is not null or days.n_flagged > 0
