create or replace function wayfix.time_zone(lon float8, lat float8)
returns text
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import zones
return wrapping.call(plpy, zones.time_zone, lon, lat)
$$;

comment on function wayfix.time_zone is
$$The IANA time zone at a position, for AT TIME ZONE; nautical zones at sea. Borders are today's. NULL for NULL.
Example:
select wayfix.time_zone(116.39, 39.91)
Result:
Asia/Shanghai$$;

create or replace function wayfix._limits(
    radius_m float8, min_duration interval, min_parked interval, min_gap interval, max_bridge interval,
    max_speed_mps float8
)
returns float8[]
language sql immutable parallel safe
return array[
    radius_m, date_part('epoch', min_duration), date_part('epoch', coalesce(min_parked, min_duration)),
    date_part('epoch', min_gap), date_part('epoch', max_bridge), max_speed_mps
];

-- Of the packed track or, without one, of the device's stored track. The columns are those of mobility.rows.Row.
create or replace function wayfix._episodes(
    packed bytea, subject_id integer, device_id integer, kind text, wanted text[], limits float8[], count_exit boolean
)
returns table (
    episode text, started_s float8, ended_s float8, lon float8, lat float8, number integer, metres float8,
    unobserved_s float8, last_seen_s float8, elsewhere_s float8, context text, end_lon float8, end_lat float8, wkb bytea
)
language plpython3u stable parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import rows
return wrapping.call(plpy, rows.episode_rows, plpy, packed, (subject_id, device_id, kind), wanted, limits, count_exit)
$$;

create or replace function wayfix._device(name text, kind text default 'measured')
returns raw.devices
language plpgsql stable strict parallel safe
as $$
declare
    found_device constant raw.devices := (select devices from raw.devices where device = name);
begin
    if found_device.device_id is null then
        raise invalid_parameter_value using message = format('device must be a loaded device, got %L', name);
    elsif kind not in ('measured', 'path') then
        raise invalid_parameter_value using message = format('kind must be measured or path, got %L', kind);
    end if;
    return found_device;
end
$$;

create or replace function wayfix.find_stays(
    track public.geometry default null, device text default null, kind text default 'measured',
    radius_m float8 default 100, min_duration interval default '10 minutes', min_parked interval default null,
    min_gap interval default '5 minutes', max_bridge interval default '72 hours', max_speed_mps float8 default 350,
    count_exit boolean default false
)
returns table (
    started_at timestamptz, ended_at timestamptz, last_seen_at timestamptz, first_seen_elsewhere_at timestamptz,
    lon float8, lat float8, accuracy_m float8, n_fixes integer, unobserved_s float8
)
language sql stable parallel restricted
as $$
    select
        to_timestamp(started_s), to_timestamp(ended_s), to_timestamp(last_seen_s), to_timestamp(elsewhere_s),
        lon, lat, metres, number, unobserved_s
    from wayfix._device(device, kind) as stored, wayfix._episodes(
        wayfix.pack(track), stored.subject_id, stored.device_id, kind, '{stay}',
        wayfix._limits(radius_m, min_duration, min_parked, min_gap, max_bridge, max_speed_mps), count_exit
    )
$$;

comment on function wayfix.find_stays is
$$The stays of a track (Unix seconds as M, optionally the claimed radius as Z), or of a device's whole cleaned track:
fixes within radius_m, or within their own radii, for min_duration (Li et al. 2008). A silence of over min_gap and
up to max_bridge counts as stayed if the device turns up nearby; such a stay needs min_parked, by default
min_duration. Jumps are left out. count_exit also counts the time until the first fix elsewhere, as trackintel does.
Example:
select date_part('epoch', ended_at - started_at), n_fixes
from wayfix.find_stays('LINESTRING M (5 52 0, 5 52 400, 5 52 800, 5.01 52 860, 5.02 52 920)')
Result:
800|3$$;

create or replace function wayfix.find_trips(
    track public.geometry default null, device text default null, kind text default 'measured',
    radius_m float8 default 100, min_duration interval default '10 minutes', min_parked interval default null,
    min_gap interval default '5 minutes', max_bridge interval default '72 hours', max_speed_mps float8 default 350
)
returns table (
    started_at timestamptz, ended_at timestamptz, n_fixes integer, length_m float8, unobserved_s float8,
    trip_track public.geometry
)
language sql stable parallel restricted
as $$
    select
        to_timestamp(started_s), to_timestamp(ended_s), number, metres, unobserved_s, public.st_geomfromwkb(wkb, 4326)
    from wayfix._device(device, kind) as stored, wayfix._episodes(
        wayfix.pack(track), stored.subject_id, stored.device_id, kind, '{trip}',
        wayfix._limits(radius_m, min_duration, min_parked, min_gap, max_bridge, max_speed_mps), false
    )
$$;

comment on function wayfix.find_trips is
$$The movement between the stays that wayfix.find_stays gives for the same arguments. A silence of over min_gap ends a
trip (Krumm), unless the device plainly travelled on, as in a tunnel. Unlike Krumm's, short walks are kept: only
what never leaves radius_m is junk.
Example:
select round(length_m), n_fixes
from wayfix.find_trips('LINESTRING M (5 52 0, 5 52 400, 5 52 800, 5.01 52 860, 5.02 52 920)')
Result:
1374|3$$;

create or replace function wayfix.find_jumps(track public.geometry, max_speed_mps float8 default 350)
returns table (vertex integer, fixed_at timestamptz)
language sql stable strict parallel restricted
as $$
    select number, to_timestamp(started_s)
    from wayfix._episodes(wayfix.pack(track), null, null, null, '{jump}', array[1, 1, 1, 1, 1, max_speed_mps], false)
$$;

comment on function wayfix.find_jumps is
$$The vertices of a track, counted from 1, that jump away from their neighbours on both sides: faster than
max_speed_mps, or suddenly out and straight back. Steady speed, as of a train or a plane, is no jump.
Example:
select vertex from wayfix.find_jumps('LINESTRING M (5 52 0, 5 52 10, 6 52 20, 5 52 30, 5 52 40)')
Result:
3$$;
