{{ config(shows='people') }}

select
    sums.road_id,
    sums.is_forward,
    coalesce(roads.name, roads.source_id) as road,
    sums.n_trips,
    3.6 * sums.length_m / nullif(sums.duration_s, 0) as observed_kmh,
    3.6 * sums.length_m / sums.free_flow_s as free_flow_kmh,
    st_asgeojson(roads.geom, 6) as geojson
from {{ ref('int_driving_times_summed') }} as sums
inner join {{ source('raw', 'roads') }} as roads on sums.road_id = roads.road_id
where sums.slot = -1
