{{ config(shows='people') }}

select
    devices.subject,
    devices.device,
    (routes.started_at at time zone 'UTC')::date as day,
    routes.trip_id,
    routes.piece,
    routes.started_at,
    routes.ended_at,
    routes.profile,
    routes.length_m,
    routes.confidence,
    st_asgeojson(routes.geom, 6) as geojson
from {{ ref('stg_raw__devices') }} as devices
inner join {{ ref('matched_routes') }} as routes on {{ same_device('routes') }}
