{{ config(versioned_by='content', indexes=[{'columns': ['cell']}]) }}

with land as (
    select
        cells.cell,
        lower(areas.land_use) as cover,
        least(sum((st_area(st_clipbybox2d(areas.geom, boxes.box)) / st_area(boxes.box))::numeric), 1) as share
    from (
        select
            land_use,
            (st_dump(geom)).geom as geom
        from {{ source('raw', 'land_uses') }}
    ) as areas
    cross join
        lateral wayfix._cells_in(
            st_xmin(areas.geom), st_ymin(areas.geom), st_xmax(areas.geom), st_ymax(areas.geom)
        ) as cells
    cross join lateral st_makeenvelope(cells.west, cells.south, cells.east, cells.north, 4326) as boxes (box)
    -- A larger area is a whole country, or wraps round the Earth at the antimeridian.
    where st_xmax(areas.geom) - st_xmin(areas.geom) < 5 and st_ymax(areas.geom) - st_ymin(areas.geom) < 5
    group by cells.cell, lower(areas.land_use)
),

-- Thinned to a point every 100 m or so, which is enough to tell the cells.
road_points as (
    select
        min(st_x(points.geom)) as lon,
        min(st_y(points.geom)) as lat
    from {{ ref('road_edges') }} as edges
    cross join
        lateral st_dumppoints(
            case when edges.length_m > 500 then st_segmentize(edges.geom::geography, 500)::geometry else edges.geom end
        ) as points
    where edges.car_oneway is not null
    group by round(st_x(points.geom) * 1000), round(st_y(points.geom) * 1000)
),

road_cells as (
    select cells.*
    from (
        select
            array_agg(lon) as lons,
            array_agg(lat) as lats
        from road_points
    ) as listed
    cross join lateral wayfix._cells_holding(listed.lons, listed.lats) as cells
)

select
    cell,
    cover,
    share::real as share,
    null::geometry as middle
from land
where share > 0 and cover <> '(roads)'
union all
select
    road_cells.cell,
    '(roads)' as cover,
    greatest(1 - coalesce(sum(land.share), 0), 0)::real as share,
    st_point(road_cells.lon, road_cells.lat, 4326) as middle
from road_cells
left join land on road_cells.cell = land.cell
group by road_cells.cell, road_cells.lon, road_cells.lat
