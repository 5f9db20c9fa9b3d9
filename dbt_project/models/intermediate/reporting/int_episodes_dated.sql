{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'day']}]) }}

with episodes as (
    select
        stays.device_id,
        stays.started_at,
        stays.ended_at,
        'stay' as activity,
        stays.kind,
        stays.duration_s,
        null::float8 as length_m,
        stays.is_inferred,
        places.label as place,
        stays.lon,
        stays.lat
    from {{ ref('stays') }} as stays
    left join {{ ref('places') }} as places on stays.place_id = places.place_id
    where {{ is_stale('stays') }}
    union all
    select
        device_id,
        started_at,
        ended_at,
        coalesce(mode, 'other') as activity,
        kind,
        duration_s,
        length_m,
        null as is_inferred,
        null as place,
        null as lon,
        null as lat
    from {{ ref('legs') }} as legs
    where {{ is_stale('legs') }}
),

dated as (
    select
        *,
        (started_at at time zone 'UTC')::date
        + generate_series(0, (ended_at at time zone 'UTC')::date - (started_at at time zone 'UTC')::date) as day
    from episodes
),

days as (
    select distinct
        subject_id,
        device_id,
        day,
        day_name
    from {{ ref('int_days_recorded') }} as recorded
    where n_usable > 0 and {{ is_stale('recorded') }}
)

select * from days
inner join dated using (device_id, day)
