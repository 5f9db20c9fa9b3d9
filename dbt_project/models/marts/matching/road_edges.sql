{{ config(indexes=[{'columns': ['edge_id'], 'unique': true}, {'columns': ['geom'], 'type': 'gist'}]) }}

with classes (class, car_kmh, is_for_bikes, is_for_walkers) as (
    {{ road_classes() }}
),

-- Where maps overlap, the later load has the last word on a way, or on a line if there are no node ids.
superseded as (
    select road_id
    from (
        select
            road_id,
            rank() over (partition by source_id, node_ids order by load_id desc) as age
        from {{ source('raw', 'roads') }}
        where node_ids is not null
        union all
        select
            road_id,
            rank() over (partition by st_asbinary(geom) order by load_id desc) as age
        from {{ source('raw', 'roads') }}
        where
            node_ids is null
            and (select min(maps.load_id) < max(maps.load_id) from {{ source('raw', 'roads') }} as maps)
    ) as ways
    where age > 1
),

roads as not materialized (
    select *
    from {{ source('raw', 'roads') }} as roads
    where not exists (
        select 1 from superseded
        where superseded.road_id = roads.road_id
    )
),

vertices as (
    select
        roads.road_id,
        roads.load_id,
        points.path[1] as place,
        points.path[1] in (1, st_npoints(roads.geom)) as is_end,
        -- Without node ids, coordinates to seven decimals name the node, as a negative number.
        coalesce(
            roads.node_ids[points.path[1]],
            -1
            - (((st_x(points.geom) + 180) * 1e7)::bigint % 3600000000 << 31 | ((st_y(points.geom) + 90) * 1e7)::bigint)
        ) as node
    from roads
    cross join lateral st_dumppoints(roads.geom) as points
),

meetings as (
    select
        *,
        count(*) over by_node as n_meeting,
        count(*) filter (where is_end) over by_node as n_ending,
        dense_rank() over by_node as vertex
    from vertices
    window by_node as (order by node range between current row and current row)
),

-- In a file whose roads end at every junction, one that runs through a shared vertex is on a bridge there.
files_cut_at_junctions as (
    select load_id
    from meetings
    where n_meeting > 1 and node < 0
    group by load_id
    having count(*) filter (where is_end) >= 0.95 * count(*)
),

parts as (
    select
        road_id,
        place as first_place,
        lead(place) over along as last_place,
        node as source_node,
        lead(node) over along as target_node,
        vertex as source,
        lead(vertex) over along as target
    from meetings
    where
        is_end
        or n_meeting > 1
        and (n_ending = 1 or load_id not in (select whole.load_id from files_cut_at_junctions as whole))
    window along as (partition by road_id order by place)
),

edges as (
    select
        parts.*,
        roads.source_id,
        roads.class,
        roads.name,
        case
            when
                {{ is_open(
                    ['motorcar', 'motor_vehicle'], ['vehicle', 'access'], 'coalesce(classes.car_kmh > 0, true)'
                ) }}
                then roads.oneway
        end as car_oneway,
        least(
            coalesce(nullif(roads.speed_kmh, 0), nullif(classes.car_kmh, 0), {{ setting('assumed_speed_kmh') }}),
            -- People do drive on private roads, but not as a short cut.
            case
                when coalesce(roads.tags ->> 'motor_vehicle', roads.tags ->> 'access') = 'private' then 10
                when classes.car_kmh = 0 then 10
                else 130
            end
        )::real as car_kmh,
        nullif(roads.speed_kmh, 0) is null and classes.class is null as is_speed_assumed,
        case
            when not {{ is_open(['bicycle'], ['vehicle', 'access'], 'coalesce(classes.is_for_bikes, true)') }} then null
            when roads.tags ->> 'oneway:bicycle' = 'no' or roads.tags ->> 'cycleway' like 'opposite%' then 0
            else roads.oneway
        end::smallint as bike_oneway,
        case
            when not {{ is_open(['foot'], ['access'], 'coalesce(classes.is_for_walkers, true)') }} then null
            when roads.tags ->> 'oneway:foot' = 'yes' then 1
            else 0
        end::smallint as foot_oneway,
        st_removerepeatedpoints(case
            when parts.last_place - parts.first_place + 1 = st_npoints(roads.geom) then roads.geom
            else st_makeline(array(
                select st_pointn(roads.geom, places.place)
                from generate_series(parts.first_place, parts.last_place) as places (place)
            ))
        end) as geom
    from parts
    inner join roads on parts.road_id = roads.road_id
    left join classes on roads.class = classes.class
    where parts.last_place is not null
    offset 0
),

measured as (
    select
        *,
        st_length(geom::geography) as length_m
    from edges
    offset 0
)

select
    row_number() over (order by source, target, length_m, source_id, first_place, road_id)::integer as edge_id,
    road_id,
    source_id,
    class,
    name,
    source::integer as source,
    target::integer as target,
    case when source_node >= 0 then source_node end as source_node,
    case when target_node >= 0 then target_node end as target_node,
    length_m,
    car_kmh,
    is_speed_assumed,
    car_oneway,
    bike_oneway,
    foot_oneway,
    -- The matcher measures along chords, which sink below a long straight road.
    case when length_m > 5000 then st_segmentize(geom::geography, 5000)::geometry else geom end as geom
from measured
