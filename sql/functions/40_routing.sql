-- Routes over the loaded roads. These functions read the network that `wayfix build` makes from them.

-- The only caller of pgRouting. `links` gives id, source, target and cost; `pairs` gives source and target.
-- A route's rows come in order, and its last has edge -1 and the whole cost.
create or replace function wayfix._shortest_paths(links text, pairs text)
returns table (source bigint, target bigint, step integer, link_id bigint, cost_before float8)
language sql stable parallel unsafe
as $$
    select start_vid, end_vid, path_seq, edge, agg_cost from public.pgr_dijkstra(links, pairs)
$$;

-- The same without the routes themselves.
create or replace function wayfix._shortest_costs(links text, pairs text)
returns table (source bigint, target bigint, cost float8)
language sql stable parallel unsafe
as $$
    select start_vid, end_vid, agg_cost from public.pgr_dijkstracost(links, pairs)
$$;

-- Parts routes of equal cost, so that the answer does not depend on the order in which links are read.
create or replace function wayfix._nudged(cost float8, link_id integer)
returns float8
language sql immutable parallel safe
return cost + (hashint4(link_id) & 1048575) * 1e-11::float8;

-- A query of the links in some boxes, for the router. `cost`, `id` and `joins` may name columns of `links`.
create or replace function wayfix._links_query(
    profile text, boxes public.geometry[], cost text, id text default 'links.link_id', joins text default ''
)
returns text
language sql immutable parallel safe
return format(
    'select (%s)::bigint as id, links.source::bigint, links.target::bigint, '
    'wayfix._nudged(%s, links.link_id) as cost '
    'from analytics.road_links as links %s '
    'where links.profile = %L and links.edge_geom operator(public.&&) any(%L::public.geometry[])',
    id, cost, joins, profile, boxes
);

create or replace function wayfix._check_choice(name text, value text, choices text[])
returns void
language plpgsql immutable parallel safe
as $$
begin
    if value is null or value <> all(choices) then
        raise '% must be one of %; got %', name, array_to_string(choices, ', '), value using errcode = '22023';
    end if;
end
$$;

-- Boxes that hold all within the distance of the points, on either side of the antimeridian.
create or replace function wayfix._boxes_around(points public.geometry, radius_m float8)
returns public.geometry[]
language sql immutable strict parallel safe
as $$
    with narrowest as (
        select box
        from (values (points), (public.st_shiftlongitude(points))) as ways (geom)
        cross join lateral public.st_envelope(geom) as box
        order by public.st_xmax(box) - public.st_xmin(box)
        limit 1
    )
    select array_agg(shifted)
    from narrowest
    cross join lateral (select radius_m / 110500 as height_deg) as margins
    cross join lateral least(greatest(public.st_ymax(box), -public.st_ymin(box)) + height_deg, 89.999) as poleward_deg
    cross join unnest(array[-360, 0, 360]) as shift_deg
    cross join lateral public.st_translate(
        public.st_expand(box, least(height_deg / cosd(poleward_deg), 180), height_deg), shift_deg, 0
    ) as shifted
    where public.st_xmax(shifted) >= -180 and public.st_xmin(shifted) <= 180
$$;

-- The line with its longitudes made continuous, on the side of the antimeridian that `lon` is on.
create or replace function wayfix._unwrapped(line public.geometry, lon float8)
returns public.geometry
language sql immutable parallel safe
return case
    when abs(lon) < 170 then line
    else public.st_translate(public.st_shiftlongitude(line), case when lon < 0 then -360 else 0 end, 0)
end;

-- The line seen as a map around the point, in degrees of latitude.
create or replace function wayfix._flattened(line public.geometry, point public.geometry)
returns public.geometry
language sql immutable parallel safe
return public.st_transscale(
    wayfix._unwrapped(line, public.st_x(point)), -public.st_x(point), -public.st_y(point), cosd(public.st_y(point)), 1
);

-- The part of a line between two shares of its length.
create or replace function wayfix._stretch(line public.geometry, from_share float8, to_share float8)
returns public.geometry
language sql immutable strict parallel safe
as $$
    select case when abs(lon) < 170 then part else public.st_wrapx(public.st_wrapx(part, 180, -360), -180, 360) end
    from public.st_startpoint(line) as origin, public.st_x(origin) as lon, public.st_y(origin) as lat
    cross join lateral public.st_linesubstring(wayfix._flattened(line, origin), from_share, to_share) as flat
    cross join lateral public.st_affine(flat, 1 / cosd(lat), 0, 0, 1, lon, lat) as part
$$;

-- The links nearest a point, and how far along each, in its own direction, the point lies.
create or replace function wayfix._links_near(point public.geometry, profile text, radius_m float8, n_links integer)
returns table (
    link_id integer, edge_id integer, is_forward boolean, source integer, target integer, share float8,
    distance_m float8, length_m float8, time_s float8
)
language plpgsql stable strict parallel safe
set plan_cache_mode = force_generic_plan
set enable_seqscan = off
set jit = off
as $$
#variable_conflict use_column
declare
    here constant public.geometry := public.st_point(0, 0, 4326);
    boxes public.geometry[];
begin
    if public.st_geometrytype(point) <> 'ST_Point' or public.st_srid(point) not in (0, 4326)
        or not (abs(public.st_x(point)) <= 180 and abs(public.st_y(point)) <= 90) then
        raise 'expected a point in degrees of longitude and latitude; got %', left(public.st_asewkt(point), 80)
        using errcode = '22023';
    end if;
    point := public.st_setsrid(public.st_force2d(point), 4326);
    foreach radius_m in array array[least(radius_m, 100), radius_m] loop
        boxes := wayfix._boxes_around(point, radius_m);
        return query
        select * from (
            select
                link_id, edge_id, is_forward, source, target, case when is_forward then along else 1 - along end,
                public.st_distance(edge_geom::public.geography, point::public.geography) as distance_m, length_m, time_s
            from (
                select * from analytics.road_links as links
                where links.profile = _links_near.profile and length_m > 0 and edge_geom operator(public.&&) any(boxes)
                order by public.st_distance(wayfix._flattened(edge_geom, point), here), link_id
                limit n_links
            ) as nearest
            cross join lateral public.st_linelocatepoint(wayfix._flattened(edge_geom, point), here) as along
        ) as measured
        where distance_m <= radius_m;
        exit when found;
    end loop;
end
$$;

create or replace function wayfix.driving_times(
    origins public.geometry[], destinations public.geometry[], profile text default 'car',
    max_snap_m float8 default 1000, margin_m float8 default 5000
)
returns table (origin integer, destination integer, time_s float8)
language plpgsql stable strict parallel unsafe
set jit = off
as $$
declare
    n_origins constant integer := cardinality(origins);
    access text;
    pairs text;
begin
    perform wayfix._check_choice('profile', profile, array['car', 'bike', 'foot']);
    -- Point n is vertex -n. It is joined to several links, since the nearest may lead nowhere.
    with ends as (
        select number, near.*, (distance_m - min(distance_m) over (partition by number)) / 1.4 as walk_s
        from unnest(origins || destinations) with ordinality as points (point, number)
        cross join lateral wayfix._links_near(point, profile, max_snap_m, 8) as near
    ),
    joins (source, target, cost) as (
        select -number, target, walk_s + (1 - share) * ends.time_s from ends where number <= n_origins
        union all
        select source, -number, walk_s + share * ends.time_s from ends where number > n_origins
        union all
        select -away.number, -home.number, away.walk_s + home.walk_s + (home.share - away.share) * away.time_s
        from ends as away join ends as home on away.link_id = home.link_id and away.share <= home.share
        where away.number <= n_origins and home.number > n_origins
    )
    select format(
        'select 0, * from unnest(%L::bigint[], %L::bigint[], %L::float8[])',
        array_agg(source), array_agg(target), array_agg(cost)
    )
    into access
    from joins
    having count(*) > 0;
    pairs := format(
        'select -source as source, -target as target from generate_series(1, %s) as source, generate_series(%s, %s) as target',
        n_origins, n_origins + 1, n_origins + cardinality(destinations)
    );
    if access is not null and n_origins > 0 and cardinality(destinations) > 0 then
        return query
        select -costs.source::integer, -costs.target::integer - n_origins, round(costs.cost::numeric, 2)::float8
        from wayfix._shortest_costs(
            wayfix._links_query(
                profile,
                wayfix._boxes_around(public.st_setsrid(public.st_collect(origins || destinations), 4326), margin_m),
                'links.time_s'
            ) || ' union all ' || access,
            pairs
        ) as costs
        order by 1, 2;
    end if;
end
$$;

comment on function wayfix.driving_times is
$$Seconds by the fastest route in clear traffic from each origin to each destination, both numbered from 1. A point
starts from the nearest road within max_snap_m. Roads more than margin_m outside the points' bounding box are not used.
A pair with no route has no row. The profile is car, bike or foot.
Example:
select * from wayfix.driving_times(array[st_point(4.89, 52.37, 4326)], array[st_point(4.91, 52.36, 4326)])$$;
