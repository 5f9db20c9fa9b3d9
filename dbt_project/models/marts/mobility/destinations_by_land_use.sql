{{ config(refill_by='device') }}

select
    {{ device_columns('trips') }},
    smallest.land_use,
    count(*)::integer as n_trips,
    count(*)::float8 / sum(count(*)) over (partition by trips.device_id) as share
from {{ ref('trips') }} as trips
left join lateral (
    select areas.land_use
    from {{ source('raw', 'land_uses') }} as areas
    where st_intersects(areas.geom, st_point(trips.destination_lon, trips.destination_lat, 4326))
    order by st_area(areas.geom), areas.land_use
    limit 1
) as smallest on true
where exists (select 1 from {{ source('raw', 'land_uses') }}) and {{ is_stale('trips') }}
group by {{ device_columns('trips') }}, smallest.land_use
