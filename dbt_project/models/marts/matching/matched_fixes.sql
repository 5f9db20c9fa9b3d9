{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('routes') }},
    routes.trip_id,
    routes.piece,
    fixes.*
from {{ ref('matched_routes') }} as routes
inner join {{ ref('trips') }} as trips
    on routes.subject_id = trips.subject_id and routes.device_id = trips.device_id and routes.trip_id = trips.trip_id
cross join lateral (
    select
        snapped.fix_number,
        to_timestamp(st_m(logged.geom)) as fixed_at,
        st_x(logged.geom) as lon,
        st_y(logged.geom) as lat,
        snapped.lon as snapped_lon,
        snapped.lat as snapped_lat,
        wayfix.distance_m(st_x(logged.geom), st_y(logged.geom), snapped.lon, snapped.lat) as offset_m,
        edges.road_id,
        passed.is_forward
    from wayfix._snapped(routes.snapped) as snapped
    inner join st_dumppoints(trips.track) as logged on snapped.fix_number = logged.path[1]
    inner join wayfix._passages(routes.passages) as passed on snapped.passage = passed.passage
    inner join {{ ref('road_edges') }} as edges on passed.edge_id = edges.edge_id
    offset 0
) as fixes
