{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'kind', 'day']}]) }}

with fixes as (
    select
        subject_id,
        device_id,
        fix_id,
        fixed_at,
        lon,
        lat,
        accuracy_m,
        source,
        -- Orders fixes of one instant as their file does, whichever file was loaded first.
        fix_id & 4294967295 as place_in_file,
        kind = 'path' as is_path,
        date_bin('1 day', fixed_at, 'epoch') as day_start
    from {{ ref('fixes') }} as fixes
    where is_usable and {{ is_stale('fixes') }}
),

packed as (
    select
        subject_id,
        device_id,
        is_path,
        day_start,
        count(*)::integer as n_fixes,
        min(fixed_at) as started_at,
        max(fixed_at) as ended_at,
        st_makeline(
            st_makepoint(lon, lat, coalesce(accuracy_m, 'NaN'), date_part('epoch', fixed_at))
            order by fixed_at, place_in_file, lon, lat
        ) as track,
        array_agg(fix_id order by fixed_at, place_in_file, lon, lat) as fix_ids,
        case when count(source) > 0 then array_agg(source order by fixed_at, place_in_file, lon, lat) end as sources
    from fixes
    group by subject_id, device_id, is_path, day_start
)

select
    devices.subject,
    devices.device,
    devices.is_reference,
    packed.subject_id,
    packed.device_id,
    case when packed.is_path then 'path' else 'measured' end as kind,
    (packed.day_start at time zone 'UTC')::date as day,
    packed.n_fixes,
    packed.started_at,
    packed.ended_at,
    st_setsrid(packed.track, 4326) as track,
    packed.fix_ids,
    packed.sources
from packed
inner join {{ ref('stg_raw__devices') }} as devices on packed.device_id = devices.device_id
