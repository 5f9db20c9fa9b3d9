with links as not materialized (
    {{ plain_links() }}
),

restrictions as (
    select
        profiles.profile,
        restrictions.from_way,
        restrictions.via_node,
        restrictions.via_ways,
        restrictions.to_way,
        restrictions.restriction like 'only%' as is_only
    from {{ source('raw', 'turn_restrictions') }} as restrictions
    cross join (values ('car', 'motorcar'), ('bike', 'bicycle')) as profiles (profile, vehicle)
    where strpos(coalesce(restrictions.tags ->> 'except', ''), profiles.vehicle) = 0
),

edge_ends as not materialized (
    select
        edges.edge_id,
        edges.source_id,
        ends.vertex,
        ends.node,
        -- Only node ids tell a bridge from a crossroads for certain.
        edges.car_oneway <> 0 and edges.car_kmh >= {{ setting('fast_road_kmh') }} and not edges.is_speed_assumed
        and ends.node is null as is_fast
    from {{ ref('road_edges') }} as edges
    cross join lateral (
        values (edges.source, edges.source_node), (edges.target, edges.target_node)
    ) as ends (vertex, node)
),

fast_crossings as (
    select edge_ends.vertex
    from edge_ends
    where
        edge_ends.vertex in (
            select fast.vertex from edge_ends as fast
            where fast.is_fast
        )
    group by edge_ends.vertex
    having count(*) >= 4
),

junctions as (
    select vertex from fast_crossings
    union
    select edge_ends.vertex from edge_ends
    inner join restrictions on edge_ends.node = restrictions.via_node
    union
    select edge_ends.vertex from edge_ends
    where
        edge_ends.node is not null
        and edge_ends.source_id in (select unnest(restrictions.via_ways)::text from restrictions)
),

junction_edges as (
    select distinct
        edge_ends.edge_id,
        edge_ends.is_fast
    from edge_ends
    inner join junctions on edge_ends.vertex = junctions.vertex
),

junction_links as (
    select
        links.profile,
        jsonb_agg(jsonb_build_array(
            links.link_id,
            links.source,
            links.target,
            case when edges.source_node is not null then edges.source_id::bigint end,
            case when links.is_forward then edges.source_node else edges.target_node end,
            case when links.is_forward then edges.target_node else edges.source_node end,
            degrees(st_azimuth(st_pointn(line.geom, 1)::geography, st_pointn(line.geom, 2)::geography)),
            degrees(st_azimuth(st_pointn(line.geom, -2)::geography, st_pointn(line.geom, -1)::geography)),
            junction_edges.is_fast
        )) as links
    from junction_edges
    inner join links on junction_edges.edge_id = links.edge_id
    inner join {{ ref('road_edges') }} as edges on junction_edges.edge_id = edges.edge_id
    cross join
        lateral (select case when links.is_forward then edges.geom else st_reverse(edges.geom) end as geom) as line
    where links.profile <> 'foot'
    group by links.profile
)

select
    junction_links.profile,
    split.link_id,
    split.replaces_link_id,
    split.replaces_link_id / 2 as edge_id,
    split.source,
    split.target,
    split.turn_s
from junction_links
cross join lateral wayfix._split_junctions(
    junction_links.links,
    (
        select
            coalesce(
                jsonb_agg(jsonb_build_array(own.is_only, own.from_way, own.via_node, own.via_ways, own.to_way)), '[]'
            )
        from restrictions as own
        where own.profile = junction_links.profile
    ),
    array(
        select fast_crossings.vertex from fast_crossings
        where junction_links.profile = 'car'
    ),
    {{ setting('sharp_turn_s') }},
    (select 2 * max(edges.edge_id) + 2 from {{ ref('road_edges') }} as edges),
    (select max(greatest(edges.source, edges.target)) + 1 from {{ ref('road_edges') }} as edges)
) as split
