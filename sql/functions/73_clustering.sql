-- Tracks are numbered by their position in the array. NULL and empty ones are left out.

create or replace function wayfix._k_medoids(tracks bytea[], k integer, measure text, tolerance_m float8)
returns table (track_number integer, cluster integer, medoid_number integer, distance float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import clustering
return wrapping.call(plpy, clustering.k_medoids, tracks, k, measure, tolerance_m)
$$;

create or replace function wayfix.k_medoids(
    tracks public.geometry[], k integer, measure text default 'frechet', tolerance_m float8 default 50
)
returns table (track_number integer, cluster integer, medoid_number integer, distance float8)
language sql immutable parallel safe
as $$
    select * from wayfix._k_medoids(wayfix._packed_lines(tracks), k, measure, tolerance_m)
$$;

comment on function wayfix.k_medoids is
$$Splits tracks into k clusters around their most central members, by a measure of distance_matrix (Kaufman and
Rousseeuw's PAM). Gives each track's cluster, that cluster's medoid, and the distance to it.
Example:
select track_number, cluster, medoid_number
from wayfix.k_medoids(array[
    'LINESTRING (0 0, 1 0)', 'LINESTRING (0 0, 1 0.01)', 'LINESTRING (0 0, 1 0.03)', 'LINESTRING (0 0, 0 1)'
]::geometry[], k => 2)
Result:
1|1|2
2|1|2
3|1|2
4|2|4$$;

create or replace function wayfix._group_routes(tracks bytea[], tolerance_m float8)
returns table (track_number integer, route integer, medoid_number integer, distance_m float8)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import clustering
return wrapping.call(plpy, clustering.group_routes, tracks, tolerance_m)
$$;

create or replace function wayfix.group_routes(tracks public.geometry[], tolerance_m float8 default 250)
returns table (track_number integer, route integer, medoid_number integer, distance_m float8)
language sql immutable parallel safe
as $$
    select * from wayfix._group_routes(wayfix._packed_lines(tracks), tolerance_m)
$$;

comment on function wayfix.group_routes is
$$Groups tracks that take the same way in the same direction, without being told how many ways there are. A track joins
a route if its Frechet distance to the route's first track is within tolerance_m, or 2% of that track's extent if more.
Route 1 has the most tracks. distance_m is to the route's medoid, and may be overstated by an eighth of the tolerance.
Example:
select track_number, route
from wayfix.group_routes(
    array['LINESTRING (0.02 0, 0 0)', 'LINESTRING (0 0, 0.02 0)', 'LINESTRING (0 0, 0.01 0.001, 0.02 0)']::geometry[]
)
Result:
1|2
2|1
3|1$$;

create or replace function wayfix._traclus(tracks bytea[], epsilon_m float8, min_lines integer, bias_bits float8)
returns table (cluster integer, n_segments integer, track_numbers integer[], representative bytea, segments bytea)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import traclus
return wrapping.call(plpy, traclus.traclus, tracks, epsilon_m, min_lines, bias_bits)
$$;

create or replace function wayfix.traclus(
    tracks public.geometry[], epsilon_m float8 default 50, min_lines integer default 3, bias_bits float8 default 10
)
returns table (
    cluster integer, n_segments integer, track_numbers integer[],
    representative public.geometry, segments public.geometry
)
language sql immutable parallel safe
as $$
    select
        cluster, n_segments, track_numbers, public.st_geomfromwkb(representative, 4326),
        public.st_geomfromwkb(segments, 4326)
    from wayfix._traclus(wayfix._packed_lines(tracks), epsilon_m, min_lines, bias_bits)
$$;

comment on function wayfix.traclus is
$$Stretches that at least min_lines tracks have in common, the largest first (Lee, Han and Whang, 2007). Tracks are cut
as by simplify_track_mdl, and the segments clustered by DBSCAN on the sum of perpendicular, parallel and angular
distance. Opposite directions stay apart. The representative is NULL where min_lines segments never run side by side.
Time grows with the square of the segments in one place; over 10^11 pairs of nearby ends are refused.
Example:
select track_numbers, st_astext(representative, 4)
from wayfix.traclus(array[
    'LINESTRING (5 52, 5.01 52)', 'LINESTRING (5 52.0001, 5.01 52.0001)', 'LINESTRING (5 52.0002, 5.01 52.0002)',
    'LINESTRING (5.01 52, 5 52)'
]::geometry[])
Result:
{1,2,3}|LINESTRING(5 52.0001,5.01 52.0001)$$;
