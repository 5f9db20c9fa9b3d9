-- Which roads a track followed.

create or replace function wayfix._split_junctions(
    links jsonb, restrictions jsonb, fast_crossings integer[], sharp_turn_s float8, next_link_id integer,
    next_vertex integer
)
returns table (link_id integer, replaces_link_id integer, source integer, target integer, turn_s float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs.matching import turns
return turns.split_junctions(links, restrictions, fast_crossings, sharp_turn_s, next_link_id, next_vertex)
$$;

-- From west, south, east, north, and so on.
create or replace function wayfix._boxes(sides float8[])
returns public.geometry[]
language sql immutable strict parallel safe
return array(
    select public.st_makeenvelope(sides[west], sides[west + 1], sides[west + 2], sides[west + 3], 4326)
    from generate_series(1, cardinality(sides), 4) as west
);

-- The next four are what the matcher knows of the database; see wayfix_udfs.matching.route_table.Roads.
-- A sequential scan would test every link against every box.
create or replace function wayfix._packed_links(
    profile text, sides float8[], max_links integer, out records bytea, out lines bytea
)
language plpgsql stable parallel unsafe
set enable_seqscan = off
set jit = off
set max_parallel_workers_per_gather = 0
as $$
declare
    boxes constant public.geometry[] := wayfix._boxes(sides);
begin
    select
        string_agg(
            int8send(link_id::bigint << 32 | directed_edge_id) || int8send(road_id)
            || int8send(source::bigint << 32 | target) || float8send(wayfix._nudged(time_s, link_id))
            || boolsend(is_speed_assumed) || int4send(case when length_m > 0 then public.st_npoints(edge_geom) else 0 end),
            ''
        ),
        string_agg(wayfix.pack(edge_geom), '') filter (where length_m > 0)
    into records, lines
    from (
        select * from analytics.road_links as links
        where links.profile = _packed_links.profile and edge_geom operator(public.&&) any(boxes)
        limit max_links
    ) as near;
end
$$;

create or replace function wayfix._routed_links(profile text, sides float8[], sources text, targets text)
returns bytea
language sql stable parallel unsafe
set enable_seqscan = off
set jit = off
set work_mem = '256MB'
set max_parallel_workers_per_gather = 0
as $$
    select string_agg(int8send(source << 32 | link_id), '') filter (where link_id <> -1)
    from wayfix._shortest_paths(
        wayfix._links_query(profile, wayfix._boxes(sides), 'links.time_s'),
        format('select unnest(%L::integer[]) as source, unnest(%L::integer[]) as target', sources, targets)
    )
$$;

create or replace function wayfix._network_version()
returns bigint
language sql stable parallel safe
return (select version from wayfix.built_versions where relation = 'analytics.road_links');

create or replace function wayfix._recall_routes(
    profile text, wanted integer[], out sources integer[], out trees bytea[]
)
language sql stable parallel safe
as $$
    select array_agg(source), array_agg(tree)
    from wayfix.route_trees as known
    where network_version = (select wayfix._network_version()) and known.profile = $1 and source = any(wanted)
$$;

create or replace function wayfix._remember_routes(profile text, sources integer[], trees bytea[])
returns void
language sql volatile parallel unsafe
as $$
    insert into wayfix.route_trees (network_version, profile, source, tree)
    select (select wayfix._network_version()), $1, source, tree from unnest(sources, trees) as learnt (source, tree)
    on conflict (network_version, profile, source) do update set tree = excluded.tree
$$;

create or replace function wayfix._matched_pieces(tracks bytea[], wanted_profile text, is_remembered boolean)
returns table (
    track integer, piece integer, profile text, started_s float8, ended_s float8, length_m float8, confidence float8,
    sigma_m float8, line bytea, passages bytea, road_ids text, snapped bytea, logged bytea
)
language plpython3u volatile strict parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.matching import binding
ask = lambda query, types, values: plpy.prepare(query, types).execute(values)
return wrapping.call(plpy, binding.matched_pieces, ask, tracks, wanted_profile, is_remembered)
$$;

-- The matcher packs four numbers a row into a line, which is far faster than returning rows.
create or replace function wayfix._passages(passages bytea)
returns table (
    passage integer, directed_edge_id integer, edge_id integer, is_forward boolean, length_m float8,
    entered_at timestamptz, left_at timestamptz
)
language sql immutable parallel safe
as $$
    select
        coalesce(path[1], 1), public.st_x(geom)::integer, public.st_x(geom)::integer / 2,
        public.st_x(geom)::integer % 2 = 0, public.st_y(geom), to_timestamp(public.st_z(geom)),
        to_timestamp(public.st_m(geom))
    from public.st_dumppoints(public.st_geomfromwkb(passages))
$$;

create or replace function wayfix._snapped(snapped bytea)
returns table (fix_number integer, passage integer, lon float8, lat float8)
language sql immutable parallel safe
as $$
    select public.st_m(geom)::integer, public.st_z(geom)::integer, public.st_x(geom), public.st_y(geom)
    from public.st_dumppoints(public.st_geomfromwkb(snapped))
$$;

-- Passages over consecutive edges of one road, joined.
create or replace function wayfix._joined_passages(passages bytea, road_ids bigint[])
returns table (
    road_number integer, road_id bigint, is_forward boolean, entered_at timestamptz, left_at timestamptz,
    length_m float8
)
language sql immutable parallel safe
as $$
    with marked as (
        select
            *,
            (road_id, is_forward) is distinct from lag((road_id, is_forward)) over (order by passage) as is_new_road
        from rows from (wayfix._passages(passages), unnest(road_ids))
            as passed (passage, directed_edge_id, edge_id, is_forward, length_m, entered_at, left_at, road_id)
    ),
    numbered as (
        select *, sum(is_new_road::integer) over (order by passage)::integer as road_number from marked
    )
    select road_number, road_id, is_forward, min(entered_at), max(left_at), sum(length_m)
    from numbered
    group by road_number, road_id, is_forward
    order by road_number
$$;

create or replace function wayfix.match_track(track public.geometry, profile text default 'auto')
returns table (
    piece integer, matched_profile text, started_at timestamptz, ended_at timestamptz, length_m float8,
    confidence float8, sigma_m float8, geom public.geometry, snapped public.geometry, fix_numbers integer[],
    road_ids bigint[], is_forward boolean[], entered_at timestamptz[]
)
language sql volatile strict parallel unsafe
as $$
    select
        piece, pieces.profile, to_timestamp(started_s), to_timestamp(ended_s), length_m, confidence, sigma_m,
        public.st_geomfromwkb(line, 4326), fixes.*, roads.*
    from wayfix._matched_pieces(array[wayfix.pack($1)], $2, false) as pieces
    cross join lateral (
        select public.st_collect(public.st_point(lon, lat, 4326)), array_agg(fix_number) from wayfix._snapped(snapped)
    ) as fixes
    cross join lateral (
        select array_agg(road_id), array_agg(is_forward), array_agg(entered_at)
        from wayfix._joined_passages(passages, pieces.road_ids::bigint[])
    ) as roads
$$;

comment on function wayfix.match_track is
$$The route of a track over the loaded roads, as a row for each unbroken piece; no rows where no road fits. The track is
a line of longitude and latitude with Unix seconds as M and, optionally, each fix's claimed radius in metres as Z. The
profile is car, bike, foot or auto. A row has the piece's line, its snapped fixes with their numbers in the track, and
its roads in order with direction and time of entry. Confidence runs from 0 to 1 and is not a probability. The hidden
Markov model of Krumm, Letchner and Horvitz (2007), with the distance term of Newson and Krumm (2009); unlike them it
has heavy tails, prices turns, and charges little for being slow.
Example:
select piece, length_m, confidence
from wayfix.match_track('LINESTRING M (4.890 52.370 0, 4.892 52.370 15, 4.894 52.371 30)')$$;

create or replace function wayfix.snap_to_nearest_road(
    track public.geometry, profile text default 'car', max_distance_m float8 default 200
)
returns table (fix_number integer, road_id bigint, lon float8, lat float8, distance_m float8)
language plpgsql stable strict parallel safe
as $$
begin
    perform wayfix._check_choice('profile', profile, array['car', 'bike', 'foot']);
    return query
    select coalesce(fixes.path[1], 1), edges.road_id, public.st_x(place), public.st_y(place), near.distance_m
    from public.st_dumppoints(track) as fixes
    left join lateral wayfix._links_near(fixes.geom, profile, max_distance_m, 1) as near on true
    left join analytics.road_edges as edges on near.edge_id = edges.edge_id
    cross join lateral (select case when near.is_forward then near.share else 1 - near.share end as share) as along
    cross join lateral wayfix._stretch(edges.geom, along.share, along.share) as place
    order by 1;
end
$$;

comment on function wayfix.snap_to_nearest_road is
$$The baseline that match_track improves on: each fix on its nearest road, whatever came before and after. NULLs where
there is none within max_distance_m.
Example:
select * from wayfix.snap_to_nearest_road('LINESTRING(4.890 52.370, 4.892 52.370)')$$;
