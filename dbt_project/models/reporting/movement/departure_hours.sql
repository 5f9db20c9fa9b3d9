{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    rhythms.weekday,
    rhythms.hour as local_hour,
    rhythms.trips_per_week
from {{ ref('stg_raw__devices') }} as devices
cross join
    lateral (
        select * from {{ ref('trip_rhythms') }} as rhythms
        where {{ same_device('rhythms') }}
        offset 0
    ) as rhythms
