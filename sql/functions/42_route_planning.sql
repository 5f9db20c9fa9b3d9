-- Routes by length, by time, by the traffic that the matched trips met, and by a driver's habits.

-- 0 to 95 are the quarter hours of a local weekday, and 96 to 191 those of Saturday and Sunday.
create or replace function wayfix._slot(instant timestamptz, time_zone text)
returns integer
language sql immutable parallel safe
-- Day 0 of the epoch was a Thursday.
return (
    floor(date_part('epoch', instant at time zone time_zone) / 900)::bigint % 96
    + 96 * ((floor(date_part('epoch', instant at time zone time_zone) / 86400)::bigint + 3) % 7 >= 5)::integer
);

create or replace function wayfix._shrunk(driven_s float8, free_flow_s float8, prior_pace float8, prior_s float8)
returns float8
language sql immutable parallel safe
return (coalesce(driven_s, 0) + prior_pace * (prior_s + 1e-3)) / (coalesce(free_flow_s, 0) + prior_s + 1e-3);

-- Time taken over free-flow time, on one road in one slot. Thin data falls back on the road's pace over the whole week,
-- scaled by how slow all roads are in the slot; and that on the pace of all roads. Each pair of arguments is the
-- seconds driven and the seconds that they would have taken in clear traffic.
create or replace function wayfix._pace(
    here_s float8, here_free_s float8, road_s float8, road_free_s float8, slot_s float8, slot_free_s float8,
    all_s float8, all_free_s float8, prior_s float8
)
returns float8
language sql immutable parallel safe
return greatest(0.05, wayfix._shrunk(
    here_s, here_free_s,
    wayfix._shrunk(road_s, road_free_s, wayfix._shrunk(all_s, all_free_s, 1, prior_s), prior_s)
    * wayfix._shrunk(slot_s, slot_free_s, wayfix._shrunk(all_s, all_free_s, 1, prior_s), 20 * prior_s)
    / wayfix._shrunk(all_s, all_free_s, 1, prior_s),
    prior_s
));

-- The pace in a slot of each road in the boxes that has been driven, as if one trip had not been. Road 0 stands for
-- all the others.
create or replace function wayfix._paces(
    boxes public.geometry[], slot integer, device_id integer, without_trip_id bigint
)
returns table (road_id bigint, is_forward boolean, pace float8)
language plpgsql stable parallel safe
set jit = off
rows 10000
as $$
#variable_conflict use_column
declare
    -- As a subquery it would keep wayfix._pace from being inlined.
    prior_s constant float8 := (select sums.prior_s from intermediate.int_driving_times_summed as sums limit 1);
begin
    return query
    with entries as (
        select road_id, is_forward, slot, duration_s, free_flow_s
        from intermediate.int_driving_times_summed
        where slot in (-1, $2) and road_id in (
            select road_id from analytics.road_edges where geom operator(public.&&) any(boxes) union all select 0
        )
        union all
        select roads.*, slots.slot, -duration_s, -free_flow_s
        from intermediate.int_passages_timed as own
        cross join lateral (values (own.road_id, own.is_forward), (0, true)) as roads
        cross join lateral (values (own.slot), (-1)) as slots (slot)
        where own.subject_id = (select subject_id from raw.devices where device_id = $3)
            and own.device_id = $3 and own.trip_id = without_trip_id and slots.slot in (-1, $2)
    ),
    sums as (
        select
            road_id, is_forward,
            sum(duration_s) filter (where slot >= 0) as slot_s,
            sum(free_flow_s) filter (where slot >= 0) as slot_free_s,
            sum(duration_s) filter (where slot < 0) as week_s, sum(free_flow_s) filter (where slot < 0) as week_free_s
        from entries
        group by road_id, is_forward
    )
    select
        own.road_id, own.is_forward,
        wayfix._pace(
            own.slot_s, own.slot_free_s, own.week_s, own.week_free_s, whole.slot_s, whole.slot_free_s,
            whole.week_s, whole.week_free_s, prior_s
        )
    from (select * from sums where road_id <> 0 union all select 0, true, null, null, null, null) as own
    join sums as whole on whole.road_id = 0;
end
$$;

-- The inefficiency ratio of Letchner, Krumm and Horvitz, with two departures. It is taken where the driven and fastest
-- routes differ, since a discount on what they share cannot part them; and it is the lower quartile, since the mean
-- would explain only half of the driver's choices. A way over twice as long as need be had another purpose.
create or replace function wayfix._efficiency(device_id integer, without_trip_id bigint)
returns float8
language plpgsql stable parallel safe
as $$
begin
    return (
        select coalesce(percentile_cont(0.25) within group (order by efficiency), 1)
        from intermediate.int_drives_rated as drives join raw.devices using (subject_id, device_id)
        where drives.device_id = $1 and trip_id is distinct from without_trip_id and efficiency >= 0.5
    );
end
$$;

-- A query of links whose ids are directed edge ids, or 0 for turns: to pgRouting a negative id ends a route.
create or replace function wayfix._planning_query(
    method text, profile text, boxes public.geometry[], slot integer default null, device_id integer default null,
    without_trip_id bigint default null
)
returns text
language plpgsql stable parallel safe
as $$
declare
    cost text := case method when 'shortest' then 'links.length_m + links.is_turn::integer * links.time_s'
        else 'links.time_s' end;
    joins text := '';
    paces text;
begin
    if method in ('fastest_at', 'personal') then
        paces := format('wayfix._paces(%L, %L, %L, %L)', boxes, slot, device_id, without_trip_id);
        joins := format('left join %s as paces using (road_id, is_forward)', paces);
        cost := cost || format(
            ' * coalesce(paces.pace, %L, 1)',
            (select pace from wayfix._paces('{}', slot, device_id, without_trip_id) where road_id = 0)
        );
    end if;
    if method = 'personal' then
        joins := joins || format(
            ' left join intermediate.int_edges_driven as known on known.directed_edge_id = links.directed_edge_id'
            ' and known.subject_id = %s and known.device_id = %s and (known.only_trip_id = %L) is not true',
            (select subject_id from raw.devices where devices.device_id = $5), device_id, without_trip_id
        );
        cost := cost || format(
            ' * case when known.device_id is null then 1 else %s::float8 end',
            wayfix._efficiency(device_id, without_trip_id)
        );
    end if;
    return wayfix._links_query(profile, boxes, cost, 'case when links.is_turn then 0 else links.directed_edge_id end',
        joins);
end
$$;

create or replace function wayfix._planned_routes(links text, sources integer[], targets integer[])
returns table (source integer, target integer, edges integer[])
language sql stable strict parallel unsafe
set enable_seqscan = off
set jit = off
as $$
    select
        source::integer, target::integer,
        coalesce(array_agg(link_id::integer order by step) filter (where link_id > 0), '{}')
    from wayfix._shortest_paths(
        links, format('select distinct * from unnest(%L::integer[], %L::integer[]) as pairs (source, target)',
            sources, targets)
    )
    group by source, target
$$;

-- From a JSON list of lists of boxes, which need not be of one length as those of an array must. Boxes that
-- overlap become one, since each costs a search of the index.
create or replace function wayfix._all_boxes(lists jsonb)
returns public.geometry[]
language sql immutable strict parallel safe
return array(
    select public.st_envelope(unnest(public.st_clusterintersecting(outline::public.geometry)))
    from jsonb_array_elements(lists) as boxes
    cross join lateral jsonb_array_elements_text(boxes) as outline
);

create or replace function wayfix._link_ends(directed_edge_id integer, out source integer, out target integer)
language plpgsql stable strict parallel safe
as $$
begin
    select links.source, links.target into source, target
    from analytics.road_links as links
    where profile = 'car' and edge_id = $1 / 2 and link_id = $1;
end
$$;

create or replace function wayfix._measured(directed_edge_ids integer[], out length_m float8, out time_s float8)
language plpgsql stable strict parallel safe
as $$
begin
    select coalesce(sum(edges.length_m order by place), 0),
        coalesce(sum(edges.length_m * 3.6 / car_kmh order by place), 0)
    into length_m, time_s
    from unnest(directed_edge_ids) with ordinality as listed (id, place)
    join analytics.road_edges as edges on edges.edge_id = listed.id / 2;
end
$$;

create or replace function wayfix.route(
    origin public.geometry, destination public.geometry, method text default 'fastest',
    departs_at timestamptz default null, device text default null, profile text default 'car',
    max_snap_m float8 default 500
)
returns table (length_m float8, duration_s float8, road_ids bigint[], geom public.geometry)
language plpgsql stable parallel unsafe
set jit = off
as $$
#variable_conflict use_variable
declare
    -- A metre further from the road must outweigh any saving in the route.
    snap_weight constant float8 := 1000;
    device_id constant integer := (select devices.device_id from raw.devices where devices.device = device);
    slot integer;
    margin_m float8;
    boxes public.geometry[];
    ends jsonb;
    edges integer[];
    first_end record;
    last_end record;
begin
    perform wayfix._check_choice('method', method, array['shortest', 'fastest', 'fastest_at', 'personal']);
    perform wayfix._check_choice(
        'profile', profile, case when method in ('shortest', 'fastest') then '{car,bike,foot}' else '{car}' end::text[]
    );
    if method = 'fastest_at' and departs_at is null then
        raise 'method fastest_at needs departs_at' using errcode = '22023';
    elsif method = 'personal' and device_id is null then
        raise 'method personal needs the name of a loaded device; got %', device using errcode = '22023';
    end if;

    select jsonb_agg(to_jsonb(near) || jsonb_build_object('is_origin', is_origin)) into ends
    from (values (origin, true), (destination, false)) as points (point, is_origin)
    cross join lateral wayfix._links_near(point, profile, max_snap_m, 8) as near
    having count(distinct is_origin) = 2;
    if ends is null then
        return;
    end if;
    if departs_at is not null then
        slot := wayfix._slot(departs_at, wayfix.time_zone(public.st_x(origin), public.st_y(origin)));
    end if;

    margin_m := 3000 + public.st_distancesphere(origin, destination) / 2;
    for attempt in 1..2 loop
        boxes := wayfix._boxes_around(public.st_setsrid(public.st_collect(origin, destination), 4326), margin_m);
        -- Vertices -1 and -2 are the two points. Each is joined to the links near it at that link's own cost.
        select planned.edges into edges
        from wayfix._planned_routes(
            format(
                $query$
                with links as (%s),
                ends as (
                    select links.*, is_origin, share, distance_m * %s as snap
                    from jsonb_to_recordset(%L) as ends (
                        is_origin boolean, source integer, target integer, edge_id integer, share float8,
                        distance_m float8
                    )
                    join links on (links.source, links.target, links.id / 2) = (ends.source, ends.target, ends.edge_id)
                )
                select * from links
                union all select id, -1, target, snap + (1 - share) * cost from ends where is_origin
                union all select id, source, -2, snap + share * cost from ends where not is_origin
                union all
                select id, -1, -2, away.snap + home.snap + (home.share - away.share) * away.cost
                from ends as away join ends as home using (id)
                where away.is_origin and not home.is_origin and away.share <= home.share
                $query$,
                wayfix._planning_query(method, profile, boxes, slot, device_id), snap_weight, ends
            ),
            array[-1], array[-2]
        ) as planned;
        exit when edges is not null;
        margin_m := 5 * margin_m;
    end loop;

    return query
    with shares as (
        select distinct 2 * near.edge_id + (not near.is_forward)::integer as id, near.is_origin, near.share
        from jsonb_to_recordset(ends) as near (edge_id integer, is_forward boolean, is_origin boolean, share float8)
    ),
    paces as (
        select * from wayfix._paces(boxes, slot, null, null)
        where profile = 'car' and (slot is not null or method = 'personal')
    ),
    steps as (
        select
            listed.place, link.road_id, link.is_forward,
            link.road_id is distinct from lag(link.road_id) over (order by listed.place) as is_new_road,
            (span.to_share - span.from_share) * link.length_m as length_m,
            (span.to_share - span.from_share) * link.time_s
            * coalesce(own.pace, (select paces.pace from paces where paces.road_id = 0), 1) as time_s,
            case when link.is_forward then link.edge_geom else public.st_reverse(link.edge_geom) end as line,
            span.from_share, span.to_share
        from unnest(edges) with ordinality as listed (id, place)
        join analytics.road_links as link on link.profile = profile and link.edge_id = listed.id / 2
            and link.link_id = listed.id
        left join paces as own on own.road_id = link.road_id and own.is_forward = link.is_forward
        left join shares as away on listed.place = 1 and away.is_origin and away.id = listed.id
        left join shares as home on listed.place = cardinality(edges) and not home.is_origin and home.id = listed.id
        cross join lateral (select coalesce(away.share, 0) as from_share, coalesce(home.share, 1) as to_share) as span
        where span.to_share - span.from_share > 1e-9
    )
    select
        coalesce(sum(steps.length_m), 0), coalesce(sum(steps.time_s), 0),
        coalesce(array_agg(steps.road_id order by steps.place) filter (where steps.is_new_road), '{}'),
        public.st_removerepeatedpoints(public.st_makeline(
            case
                when steps.to_share - steps.from_share = 1 then steps.line
                else wayfix._stretch(steps.line, steps.from_share, steps.to_share)
            end order by steps.place
        ), 1e-9)
    from steps
    having edges is not null;
end
$$;

comment on function wayfix.route is
$$One row with a route between two points; none if there is no route, or no road within max_snap_m of either. The method
is shortest, fastest (in clear traffic), fastest_at (at the speeds that matched trips had in the local quarter hour of
departs_at) or personal (the same, with the roads that the device has driven discounted by its inefficiency ratio;
Letchner, Krumm and Horvitz, 2006). duration_s is for clear traffic unless departs_at is given or the method is
personal. Each end is on the nearest road that gives a route, of the few that are near. Roads are sought within 3 km and
half the distance around the points, and five times as far if that gives no route.
Example:
select length_m, duration_s from wayfix.route(st_point(4.89, 52.37, 4326), st_point(4.91, 52.36, 4326), 'shortest')$$;
