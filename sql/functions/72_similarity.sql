-- Lines of longitude and latitude are compared vertex by vertex; times play no part. An empty line gives NULL.

create or replace function wayfix._track_distance(a bytea, b bytea, measure text, tolerance_m float8 default 50)
returns float8
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import similarity
return wrapping.call(plpy, similarity.pair_distance, a, b, measure, tolerance_m)
$$;

create or replace function wayfix.dtw_m(a public.geometry, b public.geometry)
returns float8
language sql immutable parallel safe
return wayfix._track_distance(wayfix._packed_line(a), wayfix._packed_line(b), 'dtw');

comment on function wayfix.dtw_m is
$$Dynamic time warping: the least sum of distances over a matching of all vertices in order.
Example:
select round(wayfix.dtw_m('LINESTRING (0 0, 0.01 0)', 'LINESTRING (0 0.001, 0 0.001, 0.01 0.001)'))
Result:
332$$;

create or replace function wayfix.frechet_m(a public.geometry, b public.geometry)
returns float8
language sql immutable parallel safe
return wayfix._track_distance(wayfix._packed_line(a), wayfix._packed_line(b), 'frechet');

comment on function wayfix.frechet_m is
$$The discrete Frechet distance: the least possible greatest distance in a matching of all vertices in order.
Example:
select round(wayfix.frechet_m('LINESTRING (0 0, 0.01 0)', 'LINESTRING (0 0.001, 0.01 0.002)'))
Result:
221$$;

create or replace function wayfix.lockstep_m(a public.geometry, b public.geometry)
returns float8
language sql immutable parallel safe
return wayfix._track_distance(wayfix._packed_line(a), wayfix._packed_line(b), 'lockstep');

comment on function wayfix.lockstep_m is
$$The Euclidean distance: the root of the sum of squared distances between first vertices, second vertices and so on.
The lines must have equally many; see resample_track.
Example:
select round(wayfix.lockstep_m('LINESTRING (0 0, 0.01 0)', 'LINESTRING (0 0.003, 0.01 0.004)'))
Result:
553$$;

create or replace function wayfix.lcss_similarity(a public.geometry, b public.geometry, tolerance_m float8 default 50)
returns float8
language sql immutable parallel safe
return 1 - wayfix._track_distance(wayfix._packed_line(a), wayfix._packed_line(b), 'lcss', tolerance_m);

comment on function wayfix.lcss_similarity is
$$The longest common subsequence, as a share of the vertices of the line with fewer: from 0 to 1. Vertices match when
they are within tolerance_m.
Example:
select wayfix.lcss_similarity('LINESTRING (0 0, 0.01 0)', 'LINESTRING (0 0.0001, 0.005 0, 0.01 0.01)')
Result:
0.5$$;

create or replace function wayfix._distance_matrix(tracks bytea[], measure text, tolerance_m float8)
returns table (first_number integer, second_number integer, distance float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import similarity
return wrapping.call(plpy, similarity.distance_rows, tracks, measure, tolerance_m)
$$;

create or replace function wayfix.distance_matrix(
    tracks public.geometry[], measure text default 'frechet', tolerance_m float8 default 50
)
returns table (first_number integer, second_number integer, distance float8)
language sql immutable parallel safe
as $$
    select * from wayfix._distance_matrix(wayfix._packed_lines(tracks), measure, tolerance_m)
$$;

comment on function wayfix.distance_matrix is
$$A row for each pair of tracks, by their positions in the array, the lower first. The measure is dtw, frechet or
lockstep, in metres, or lcss, as 1 minus the similarity. NULL and empty tracks are in no pair. At most 5,000 tracks.
Example:
select first_number, second_number, round(distance)
from wayfix.distance_matrix(
    array['LINESTRING (0 0, 0.01 0)', 'LINESTRING (0 0, 0.01 0.001)', 'LINESTRING (0 0, 0.01 0.003)']::geometry[]
)
Result:
1|2|111
1|3|332
2|3|221$$;

create or replace function wayfix.similar_trips(
    like_trip_id bigint, k integer default 5, measure text default 'frechet', tolerance_m float8 default 200,
    among text default 'subject'
)
returns table (rank integer, trip_id bigint, device text, started_at timestamptz, distance float8)
language plpgsql stable strict parallel safe
as $$
declare
    n_points constant integer := 100;
    model record;
begin
    perform wayfix._require_between('k', k, 1, 1000000);
    if among not in ('device', 'subject', 'all') then
        raise invalid_parameter_value using message = 'among must be one of device, subject, all, not ' || among;
    end if;
    select trips.subject_id, trips.device_id,
        wayfix._resample_track(wayfix.pack(trips.track), n_points, 'length') as line
    into model
    from analytics.trips
    where trips.trip_id = like_trip_id;
    if not found then
        return;
    end if;
    return query
    select (row_number() over (order by compared.distance, compared.trip_id))::integer, compared.*
    from (
        select
            trips.trip_id,
            trips.device,
            trips.started_at,
            wayfix._track_distance(
                model.line, wayfix._resample_track(wayfix.pack(trips.track), n_points, 'length'), measure, tolerance_m
            ) as distance
        from analytics.trips
        where
            trips.trip_id <> like_trip_id
            and (among = 'all' or trips.subject_id = model.subject_id)
            and (among <> 'device' or trips.device_id = model.device_id)
        offset 0
    ) as compared
    order by 1
    limit k;
end
$$;

comment on function wayfix.similar_trips is
$$The k trips of analytics.trips most like this one, among those of its device, its subject or all. Trips are compared
at 100 evenly spaced points, by a measure of distance_matrix. No rows for an unknown trip.
Example:
select * from wayfix.similar_trips((select min(trip_id) from analytics.trips), k => 3)$$;
