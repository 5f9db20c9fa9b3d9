{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    days.day,
    days.day_name,
    episodes.*
from {{ recorded_days() }}
cross join
    lateral (
        select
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
        where {{ same_device('stays') }} and stays.started_at < {{ midnight(1) }} and stays.ended_at >= {{ midnight() }}
        union all
        select
            legs.started_at,
            legs.ended_at,
            coalesce(legs.mode, 'other') as activity,
            legs.kind,
            legs.duration_s,
            legs.length_m,
            null as is_inferred,
            null as place,
            null as lon,
            null as lat
        from {{ ref('legs') }} as legs
        where {{ same_device('legs') }} and legs.started_at < {{ midnight(1) }} and legs.ended_at >= {{ midnight() }}
    ) as episodes
