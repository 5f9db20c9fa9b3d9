{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'kind', 'day']}]) }}

select
    devices.subject,
    devices.device,
    devices.is_reference,
    days.subject_id,
    days.device_id,
    days.kind,
    days.day,
    packed.n_fixes,
    days.started_at,
    days.ended_at,
    st_setsrid(packed.track, 4326) as track,
    packed.fix_ids,
    packed.sources
from {{ ref('int_days_recorded') }} as days
inner join {{ ref('stg_raw__devices') }} as devices on days.device_id = devices.device_id
cross join
    lateral (
        select
            count(*)::integer as n_fixes,
            st_makeline(st_makepoint(lon, lat, coalesce(accuracy_m, 'NaN'), date_part('epoch', fixed_at))) as track,
            array_agg(fix_id) as fix_ids,
            case when count(source) > 0 then array_agg(source) end as sources
        from (
            select fixes.* from {{ ref('fixes') }} as fixes
            where
                fixes.subject_id = days.subject_id
                and fixes.device_id = days.device_id
                and fixes.fixed_at between days.started_at and days.ended_at
                and fixes.kind = days.kind
                and fixes.is_usable
            -- The low half of the id keeps fixes of one instant in file order, whichever file was loaded first.
            order by fixes.fixed_at, fixes.fix_id & 4294967295, fixes.lon, fixes.lat
        ) as in_order
    ) as packed
where packed.n_fixes > 0 and {{ is_stale('days') }}
