{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    episodes.day,
    episodes.day_name,
    episodes.started_at,
    episodes.ended_at,
    episodes.activity,
    episodes.kind,
    episodes.duration_s,
    episodes.length_m,
    episodes.is_inferred,
    episodes.place,
    episodes.lon,
    episodes.lat
from {{ ref('stg_raw__devices') }} as devices
inner join {{ ref('int_episodes_dated') }} as episodes on {{ same_device('episodes') }}
