{{ config(indexes=[{'columns': ['edge_id']}, {'columns': ['edge_geom'], 'type': 'gist'}]) }}

with links as (
    {{ plain_links() }}
)

select
    links.profile,
    coalesce(split.link_id, links.link_id) as link_id,
    links.link_id as directed_edge_id,
    links.edge_id,
    links.road_id,
    links.is_forward,
    split.turn_s is not null as is_turn,
    coalesce(split.source, links.source) as source,
    coalesce(split.target, links.target) as target,
    case when split.turn_s is null then links.length_m else 0 end as length_m,
    coalesce(split.turn_s, links.time_s) as time_s,
    links.is_speed_assumed,
    links.edge_geom
from links
left join {{ ref('int_junctions_split') }} as split
    on links.edge_id = split.edge_id and links.link_id = split.replaces_link_id and links.profile = split.profile
