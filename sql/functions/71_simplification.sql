-- Vertices that are kept stay as they were, with their times and radii.

create or replace function wayfix._douglas_peucker(track bytea, tolerance_m float8, error text)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import simplification
return wrapping.call(plpy, simplification.douglas_peucker, track, tolerance_m, error)
$$;

create or replace function wayfix.simplify_track(
    track public.geometry, tolerance_m float8 default 10, error text default 'perpendicular'
)
returns public.geometry
language sql immutable parallel safe
return wayfix._with_dimensions_of(
    track, wayfix._unpacked_line(wayfix._douglas_peucker(wayfix._packed_line(track), tolerance_m, error))
);

comment on function wayfix.simplify_track is
$$Douglas-Peucker in metres, anywhere on Earth. With the error perpendicular, no vertex ends up further than tolerance_m
from the result. With synchronised, none is further from where the result is at the same time, which keeps halts.
Example:
select st_astext(wayfix.simplify_track('LINESTRING M (5 52 0, 5.001 52.00001 10, 5.002 52 20, 5.002 52.001 30)'))
Result:
LINESTRING M (5 52 0,5.002 52 20,5.002 52.001 30)$$;

create or replace function wayfix._shortest_description(track bytea, bias_bits float8)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import simplification
return wrapping.call(plpy, simplification.shortest_description, track, bias_bits)
$$;

create or replace function wayfix.simplify_track_mdl(track public.geometry, bias_bits float8 default 10)
returns public.geometry
language sql immutable parallel safe
return wayfix._with_dimensions_of(
    track, wayfix._unpacked_line(wayfix._shortest_description(wayfix._packed_line(track), bias_bits))
);

comment on function wayfix.simplify_track_mdl is
$$Simplification by minimum description length (Lee, Han and Whang, 2007), which needs no tolerance. Lengths are coded
to the metre. A larger bias gives fewer vertices, and the paper has none. A chord spans at most 1,000 steps or 20 km.
Example:
select st_astext(wayfix.simplify_track_mdl('LINESTRING (5 52, 5.001 52, 5.002 52, 5.002 52.001, 5.002 52.002)'))
Result:
LINESTRING(5 52,5.002 52,5.002 52.002)$$;

create or replace function wayfix._simplification_error(
    track bytea, simplified bytea, out perpendicular_m float8, out angular_deg float8, out synchronised_m float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import simplification
return wrapping.call(plpy, simplification.simplification_error, track, simplified)
$$;

create or replace function wayfix.simplification_error(
    track public.geometry, simplified public.geometry,
    out perpendicular_m float8, out angular_deg float8, out synchronised_m float8
)
language sql immutable parallel safe
as $$
    select * from wayfix._simplification_error(wayfix._packed_line(track), wayfix._packed_line(simplified))
$$;

comment on function wayfix.simplification_error is
$$What a simplification lost: the greatest distance of a vertex from the chord that replaced it, the sum of the angles
between steps and their chords, and the greatest distance at equal times (NULL without times).
Example:
select round(perpendicular_m), round(angular_deg), round(synchronised_m)
from wayfix.simplification_error('LINESTRING M (0 0 0, 0.001 0.001 15, 0.002 0 20)', 'LINESTRING M (0 0 0, 0.002 0 20)')
Result:
111|90|124$$;

create or replace function wayfix._resample_track(track bytea, n_points integer, spacing text)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import similarity
return wrapping.call(plpy, similarity.resample_track, track, n_points, spacing)
$$;

create or replace function wayfix.resample_track(
    track public.geometry, n_points integer default 100, spacing text default 'length'
)
returns public.geometry
language sql immutable parallel safe
return wayfix._with_dimensions_of(
    track, wayfix._unpacked_line(wayfix._resample_track(wayfix._packed_line(track), n_points, spacing))
);

comment on function wayfix.resample_track is
$$The track as n_points interpolated vertices, evenly spaced in length or in time. Use it before comparing tracks that
were logged at different rates.
Example:
select st_astext(wayfix.resample_track('LINESTRING M (0 0 0, 0.004 0 40)', 3), 6)
Result:
LINESTRING M (0 0 0,0.002 0 20,0.004 0 40)$$;
