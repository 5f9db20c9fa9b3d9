-- A track is a LineString of longitude and latitude, with the 68% radius in metres as Z and Unix seconds as M.

create or replace function wayfix._packed_line(track public.geometry)
returns bytea
language plpgsql immutable strict parallel safe
as $$
begin
    if public.st_srid(track) not in (0, 4326) then
        track := public.st_transform(track, 4326);
    end if;
    if public.st_geometrytype(track) = 'ST_LineString' then
        return wayfix.pack(track);
    elsif public.st_isempty(track) then
        return wayfix.pack('LINESTRING EMPTY');
    elsif public.st_geometrytype(track) = 'ST_Point' then
        return wayfix.pack(public.st_makeline(array[track]));
    end if;
    raise invalid_parameter_value using message = 'a track must be a LineString, not ' || public.st_geometrytype(track);
end
$$;

create or replace function wayfix._packed_lines(tracks public.geometry[])
returns bytea[]
language sql immutable parallel safe
return array(select wayfix._packed_line(track) from unnest(tracks) as track);

-- PostGIS reads no line of one vertex, so that comes back as a Point ZM.
create or replace function wayfix._unpacked_line(packed bytea)
returns public.geometry
language plpgsql immutable strict parallel safe
as $$
begin
    return public.st_geomfromwkb(
        case when length(packed) = 41 then '\x01b90b0000'::bytea || substr(packed, 10) else packed end, 4326
    );
end
$$;

create or replace function wayfix._with_dimensions_of(original public.geometry, track public.geometry)
returns public.geometry
language plpgsql immutable strict parallel safe
as $$
begin
    return case public.st_zmflag(original)
        when 0 then public.st_force2d(track)
        when 1 then public.st_force3dm(track)
        when 2 then public.st_force3dz(track)
        else track
    end;
end
$$;

create or replace function wayfix._kalman(
    track bytea, looks_ahead boolean, acceleration_mps2 float8, default_radius_m float8, error_correlation float8
)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import kalman
return wrapping.call(
    plpy, kalman.kalman_track, track, looks_ahead, acceleration_mps2, default_radius_m, error_correlation
)
$$;

create or replace function wayfix.smooth_track(
    track public.geometry, acceleration_mps2 float8 default 0.7, default_radius_m float8 default 15,
    error_correlation float8 default 0.9
)
returns public.geometry
language sql immutable parallel safe
return wayfix._unpacked_line(
    wayfix._kalman(wayfix._packed_line(track), true, acceleration_mps2, default_radius_m, error_correlation)
);

comment on function wayfix.smooth_track is
$$The Kalman smoother (Rauch, Tung and Striebel): each fix is moved to where all the fixes put it, and gets a new
radius. Steps may be irregular, and each fix counts by its own radius, or by default_radius_m. acceleration_mps2 is how
much the velocity typically changes in a second. error_correlation is the share of error variance that neighbouring
fixes have in common; it changes only the radii, and 0 gives the textbook's.
Example:
select round(st_y(st_pointn(wayfix.smooth_track(
    'LINESTRING ZM (5 52 5 0, 5.001 52.003 500 10, 5.002 52 5 20)'
), 2))::numeric, 4)
Result:
52.0000$$;

create or replace function wayfix.filter_track(
    track public.geometry, acceleration_mps2 float8 default 0.7, default_radius_m float8 default 15,
    error_correlation float8 default 0.9
)
returns public.geometry
language sql immutable parallel safe
return wayfix._unpacked_line(
    wayfix._kalman(wayfix._packed_line(track), false, acceleration_mps2, default_radius_m, error_correlation)
);

comment on function wayfix.filter_track is
$$The Kalman filter: as smooth_track, but each position rests only on the fixes up to it.
Example:
select round(st_y(st_endpoint(wayfix.filter_track(
    'LINESTRING ZM (5 52 5 0, 5.001 52 5 10, 5.002 52.003 500 20)'
)))::numeric, 4)
Result:
52.0000$$;

create or replace function wayfix._particle_filter(
    track bytea, n_particles integer, degrees_of_freedom float8, acceleration_mps2 float8, default_radius_m float8,
    error_correlation float8, seed integer
)
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.trajectories import particles
return wrapping.call(
    plpy, particles.particle_track, track, n_particles, degrees_of_freedom, acceleration_mps2, default_radius_m,
    error_correlation, seed,
)
$$;

create or replace function wayfix.particle_filter_track(
    track public.geometry, n_particles integer default 200, degrees_of_freedom float8 default 4,
    acceleration_mps2 float8 default 0.7, default_radius_m float8 default 15, error_correlation float8 default 0.9,
    seed integer default 0
)
returns public.geometry
language sql immutable parallel safe
return wayfix._unpacked_line(wayfix._particle_filter(
    wayfix._packed_line(track), n_particles, degrees_of_freedom, acceleration_mps2, default_radius_m,
    error_correlation, seed
));

comment on function wayfix.particle_filter_track is
$$As filter_track, but errors follow Student's t, so a wild fix that claims a small radius is ignored. Fewer degrees of
freedom mean heavier tails. Particles are resampled when fewer than half count. The same seed gives the same result.
Example:
select round(st_y(st_endpoint(wayfix.particle_filter_track(
    'LINESTRING ZM (5 52 5 0, 5.0001 52 5 1, 5.0002 52 5 2, 5.0003 52 5 3, 5.0004 52.1 5 4)'
)))::numeric, 3)
Result:
52.000$$;
