{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    days.day,
    days.day_name,
    fixes.fix_id,
    fixes.fixed_at,
    fixes.lon,
    fixes.lat,
    fixes.accuracy_m,
    fixes.radius_68_m,
    fixes.radius_95_m,
    fixes.reason
from {{ ref('stg_raw__devices') }} as devices
inner join {{ ref('int_tracks_predicted') }} as days on {{ same_device('days') }}
cross join
    lateral (
        select * from {{ ref('fix_predictions') }} as predicted
        where
            {{ same_device('predicted') }}
            and predicted.day = days.day
            and predicted.reason is distinct from 'flagged'
        offset 0
    ) as fixes
