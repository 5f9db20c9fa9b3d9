create or replace function wayfix.distance_m(from_lon float8, from_lat float8, to_lon float8, to_lat float8)
returns float8
language sql immutable parallel safe
return public.st_distancespheroid(public.st_point(from_lon, from_lat, 4326), public.st_point(to_lon, to_lat, 4326));

comment on function wayfix.distance_m is
'Geodesic metres on the WGS84 ellipsoid, anywhere on Earth. NULL if any argument is.';

create or replace function wayfix.wrap_deg(angle_deg float8)
returns float8
language sql immutable parallel safe
return angle_deg - 360 * floor((angle_deg + 180) / 360);

comment on function wayfix.wrap_deg is
'The same longitude or turn, from -180 up to but not including 180. NULL for NULL.';

create or replace function wayfix._point_between(
    from_lon float8, from_lat float8, to_lon float8, to_lat float8, fraction float8
)
returns public.geometry
language sql immutable parallel safe
return public.st_project(
    public.st_point(from_lon, from_lat, 4326)::public.geography,
    fraction * wayfix.distance_m(from_lon, from_lat, to_lon, to_lat),
    coalesce(public.st_azimuth(
        public.st_point(from_lon, from_lat, 4326)::public.geography,
        public.st_point(to_lon, to_lat, 4326)::public.geography
    ), 0)
)::public.geometry;

-- Over the short step between two fixes, degrees are linear to within centimetres, except around the poles.
create or replace function wayfix._lon_between(
    from_lon float8, from_lat float8, to_lon float8, to_lat float8, fraction float8
)
returns float8
language sql immutable parallel safe
return case
    when abs(from_lat) > 85 then public.st_x(wayfix._point_between(from_lon, from_lat, to_lon, to_lat, fraction))
    when abs(to_lon - from_lon) > 180 then wayfix.wrap_deg(from_lon + fraction * wayfix.wrap_deg(to_lon - from_lon))
    else from_lon + fraction * (to_lon - from_lon)
end;

create or replace function wayfix._lat_between(
    from_lon float8, from_lat float8, to_lon float8, to_lat float8, fraction float8
)
returns float8
language sql immutable parallel safe
return case
    when abs(from_lat) > 85 then public.st_y(wayfix._point_between(from_lon, from_lat, to_lon, to_lat, fraction))
    else from_lat + fraction * (to_lat - from_lat)
end;

create or replace function wayfix.pack(track public.geometry)
returns bytea
language sql immutable parallel safe
return public.st_asbinary(track, 'NDR');

comment on function wayfix.pack is
'A line as the little-endian WKB that the numerical functions read. NULL for NULL.';

create or replace function wayfix.pack_parts(parts public.geometry[])
returns bytea[]
language sql immutable strict parallel safe
return array(select wayfix.pack(part) from unnest(parts) as part where part is not null);

comment on function wayfix.pack_parts is
'wayfix.pack of each part of a track, in order, leaving out NULLs.';
