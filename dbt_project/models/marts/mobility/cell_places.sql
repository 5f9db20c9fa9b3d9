{{ config(refill_by='device') }}

select
    {{ device_columns('grouped') }},
    wayfix._episode_id(grouped.device_id, date_part('epoch', places.first_seen_at)) as place_id,
    places.label,
    places.lon,
    places.lat,
    places.cells as cell_keys,
    places.dwell_s,
    places.first_seen_at,
    places.last_seen_at,
    places.first_day,
    places.last_day,
    places.workday_hours,
    places.time_zone,
    st_collect(st_point(places.lon, places.lat, 4326), places.outline) as geom,
    places.members
from {{ ref('int_cells_grouped') }} as grouped
cross join lateral wayfix._cell_place_rows(grouped.found) as places
where {{ is_stale('grouped') }}
