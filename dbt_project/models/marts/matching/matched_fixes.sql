{{ config(materialized='kept_view', refill_by='device') }}

select
    {{ device_columns('routes') }},
    routes.trip_id,
    routes.piece,
    fixes.*
from {{ ref('matched_routes') }} as routes
cross join lateral (
    select
        snapped.fix_number,
        to_timestamp(st_m(logged.geom)) as fixed_at,
        st_x(logged.geom) as lon,
        st_y(logged.geom) as lat,
        snapped.lon as snapped_lon,
        snapped.lat as snapped_lat,
        wayfix.distance_m(st_x(logged.geom), st_y(logged.geom), snapped.lon, snapped.lat) as offset_m,
        roads.road_id,
        passed.is_forward
    from wayfix._snapped(routes.snapped) with ordinality as snapped
    inner join st_dumppoints(st_geomfromwkb(routes.logged)) as logged on snapped.ordinality = logged.path[1]
    inner join wayfix._passages(routes.passages) as passed on snapped.passage = passed.passage
    inner join unnest(routes.road_ids) with ordinality as roads (road_id, passage) on snapped.passage = roads.passage
    offset 0
) as fixes
