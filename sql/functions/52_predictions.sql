-- Where a trip is going, and where a device goes next, from what was known at an instant.

create or replace function wayfix._packed_degrees(track public.geometry)
returns bytea
language plpgsql immutable strict parallel safe
as $$
begin
    if public.st_srid(track) not in (0, 4326) then
        raise 'track must be in SRID 4326, not %', public.st_srid(track) using errcode = '22023';
    end if;
    return wayfix.pack(track);
end
$$;

create or replace function wayfix._destinations(device_id integer, instant_s float8, track bytea, max_rows integer)
returns table (
    rank integer, lon float8, lat float8, probability float8, is_new boolean, n_arrivals integer, last_seen_s float8,
    estimate_lon float8, estimate_lat float8, is_under_way boolean, n_fitted_on integer
)
language plpython3u stable parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import predictions
return wrapping.call(plpy, predictions.destinations, plpy, device_id, instant_s, track, max_rows)
$$;

create or replace function wayfix.predict_destination(
    device text default null, instant timestamptz default null, track public.geometry default null,
    max_rows integer default 5
)
returns table (
    rank integer, lon float8, lat float8, probability float8, is_new boolean, n_arrivals integer,
    last_seen_at timestamptz, estimate_lon float8, estimate_lat float8, is_under_way boolean, n_fitted_on integer
)
language sql stable parallel unsafe
as $$
    select
        rank, lon, lat, probability, is_new, n_arrivals, to_timestamp(last_seen_s), estimate_lon, estimate_lat,
        is_under_way, n_fitted_on
    from wayfix._destinations(
        (wayfix._device(device)).device_id, date_part('epoch', instant), wayfix._packed_degrees(track), max_rows
    )
$$;

comment on function wayfix.predict_destination is
$$Where the trip that a device is making at an instant will end, from what was known then; by default at its last fix.
A track (Unix seconds as M) stands for the trip so far, with or without a device. Each row is a known place and the
probability of ending within 300 m of it; the row with is_new stands for anywhere else. estimate_lon and estimate_lat
are the one best guess, the same on every row. With no trip under way, the answer is for one that starts at the
instant. No rows if nothing is known by then.
Example:
select count(*), round(sum(probability)::numeric, 3)
from wayfix.predict_destination(track => 'LINESTRING M (5 52 0, 5.01 52 60, 5.02 52 120)')
Result:
2|1.000$$;

create or replace function wayfix._destination_cells(
    device_id integer, instant_s float8, track bytea, left_out text[], max_rows integer
)
returns table (rank integer, probability float8, west float8, south float8, east float8, north float8)
language plpython3u stable parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import predictions
return wrapping.call(plpy, predictions.destination_cells, plpy, device_id, instant_s, track, left_out, max_rows)
$$;

create or replace function wayfix.predict_destination_cells(
    device text default null, instant timestamptz default null, track public.geometry default null,
    leave_out text[] default '{}', max_rows integer default null
)
returns table (rank integer, lon float8, lat float8, probability float8, cell public.geometry)
language sql stable parallel unsafe
as $$
    select rank, (west + east) / 2, (south + north) / 2, probability,
        public.st_makeenvelope(west, south, east, north, 4326)
    from wayfix._destination_cells(
        (wayfix._device(device)).device_id, date_part('epoch', instant), wayfix._packed_degrees(track), leave_out,
        max_rows
    )
$$;

comment on function wayfix.predict_destination_cells is
$$Predestination (Krumm and Horvitz 2006): the probability that the trip ends in each 1 km cell of the 40 by 40 around
the device, or in an earlier destination beyond them. Device, instant and track are as for wayfix.predict_destination.
leave_out names terms: ground_cover, personal_prior, open_world, efficient_driving, trip_time. Unlike the paper's,
cover comes from loaded land use and roads, trip times from the workspace's trips, and straight lines stand in where
there are no roads. The probabilities are not calibrated. Cells with none have no row.
Example:
select count(*), round(sum(probability)::numeric, 3)
from wayfix.predict_destination_cells(track => 'LINESTRING M (5 52 0, 5.01 52 60, 5.02 52 120)')
Result:
1600|1.000$$;

create or replace function wayfix._next_places(
    device_id integer, instant_s float8, track bytea, method text, markov_order integer, level float8, max_rows integer
)
returns table (
    rank integer, probability float8, lon float8, lat float8, is_new boolean, n_visits integer, last_seen_s float8,
    arrival_low_s float8, arrival_s float8, arrival_high_s float8, stay_low_s float8, stay_s float8, stay_high_s float8,
    is_staying boolean, n_fitted_on integer
)
language plpython3u stable parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import predictions
return wrapping.call(
    plpy, predictions.next_places, plpy, device_id, instant_s, track, method, markov_order, level, max_rows
)
$$;

create or replace function wayfix.predict_next_place(
    device text, instant timestamptz default null, track public.geometry default null, method text default 'default',
    markov_order integer default 1, level float8 default 0.8, max_rows integer default 5
)
returns table (
    rank integer, lon float8, lat float8, probability float8, is_new boolean, n_visits integer,
    last_seen_at timestamptz,
    arrives_from timestamptz, arrives_at timestamptz, arrives_by timestamptz, stay_low_s float8, stay_s float8,
    stay_high_s float8, is_staying boolean, n_fitted_on integer
)
language sql stable parallel unsafe
as $$
    select
        rank, lon, lat, probability, is_new, n_visits, to_timestamp(last_seen_s), to_timestamp(arrival_low_s),
        to_timestamp(arrival_s), to_timestamp(arrival_high_s), stay_low_s, stay_s, stay_high_s, is_staying, n_fitted_on
    from wayfix._next_places(
        (wayfix._device(device)).device_id, date_part('epoch', instant), wayfix._packed_degrees(track), method,
        markov_order, level, max_rows
    )
$$;

comment on function wayfix.predict_next_place is
$$The place that a device visits after the one that it is at or has last left, from what was known at an instant; by
default at its last fix. A track (Unix seconds as M) stands for its fixes from the track's start on. method is default
(hour, weekday, recency and the way out; calibrated), markov (of markov_order, with back-off) or lempel_ziv. Arrival
and seconds of stay are a median in an interval that holds the share `level`, given that the device goes there. The
row with is_new stands for anywhere else, and has no position or times. No rows before the first stay, or for NULL.
Example:
select next_place.* from raw.devices, wayfix.predict_next_place(device) as next_place$$;
