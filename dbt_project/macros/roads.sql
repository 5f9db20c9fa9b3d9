{# Per class of road: a car's usual speed in km/h (0 where cars may not go), and whether bikes and walkers may use it. #}
{% macro road_classes() %}
    values
    ('motorway', 110, false, false), ('motorway_link', 60, false, false),
    ('trunk', 80, true, true), ('trunk_link', 50, true, true),
    ('primary', 60, true, true), ('primary_link', 40, true, true),
    ('secondary', 50, true, true), ('secondary_link', 40, true, true),
    ('tertiary', 40, true, true), ('tertiary_link', 30, true, true),
    ('unclassified', 35, true, true), ('residential', 30, true, true), ('road', 30, true, true),
    ('service', 15, true, true), ('living_street', 10, true, true), ('track', 10, true, true),
    ('cycleway', 0, true, true), ('path', 0, true, true),
    ('footway', 0, false, true), ('pedestrian', 0, false, true), ('steps', 0, false, true),
    ('bridleway', 0, false, true), ('platform', 0, false, true), ('corridor', 0, false, true),
    ('busway', 0, false, true), ('bus_guideway', 0, false, false), ('tram', 0, false, false),
    ('raceway', 0, false, false), ('elevator', 0, false, true)
{% endmacro %}

{# Whether a traveller may use a road. The first of OpenStreetMap's own keys for it that is set decides; without one,
   the class does, unless a general key closes the road. #}
{% macro is_open(own_keys, general_keys, by_class) -%}
    coalesce(
        {% for key in own_keys %}roads.tags ->> '{{ key }}' not in ('no', 'dismount'), {% endfor %}
        {{ by_class }} and coalesce({% for key in general_keys %}roads.tags ->> '{{ key }}', {% endfor %}'') <> 'no'
    )
{%- endmacro %}

{# The links of the edges as they are before any junction is split. No speed passes the top speeds that
   wayfix_udfs.matching.model bounds its searches by. #}
{% macro plain_links() %}
    select
        profiles.profile,
        2 * edges.edge_id + directions.is_backward::integer as link_id,
        edges.edge_id,
        edges.road_id,
        not directions.is_backward as is_forward,
        case when directions.is_backward then edges.target else edges.source end as source,
        case when directions.is_backward then edges.source else edges.target end as target,
        edges.length_m,
        edges.length_m * 3.6::float8
        / case profiles.profile when 'car' then edges.car_kmh when 'bike' then 18 else 5 end as time_s,
        edges.is_speed_assumed,
        edges.geom as edge_geom
    from {{ ref('road_edges') }} as edges
    cross join (values ('car'), ('bike'), ('foot')) as profiles (profile)
    cross join (values (false, -1), (true, 1)) as directions (is_backward, against)
    where
        case profiles.profile when 'car' then edges.car_oneway when 'bike' then edges.bike_oneway else edges.foot_oneway end
        <> directions.against
{% endmacro %}

{# The routes between the ends of the rows of a CTE named drives, with one call of the router for each device. #}
{% macro planned_by_device(method) %}
    select
        drivers.device_id,
        found.*
    from (
        select
            own.device_id,
            array_agg(own.source) as sources,
            array_agg(own.target) as targets,
            jsonb_agg(own.boxes::text[]) as boxes
        from drives as own
        group by own.device_id
    ) as drivers
    cross join lateral wayfix._planned_routes(
        wayfix._planning_query('{{ method }}', 'car', wayfix._all_boxes(drivers.boxes)),
        drivers.sources,
        drivers.targets
    ) as found
{% endmacro %}
