create or replace function wayfix.cluster_places(
    lons float8[], lats float8[], weights float8[] default null, accuracies_m float8[] default null,
    method text default 'radius', radius_m float8 default 150, min_stays integer default 1,
    n_places integer default null, seed integer default 0
)
returns integer[]
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import places
return wrapping.call(
    plpy, places.cluster_places, lons, lats, weights, accuracies_m, method, radius_m, min_stays, n_places, seed
)
$$;

comment on function wayfix.cluster_places is
$$The place number of each point, from 1; NULL where its place has fewer than min_stays. The method is radius, dbscan,
kmeans or gaussian_mixture, all in metres. The last two make n_places places, by default as many as radius would. A
point whose accuracy is coarser than radius_m joins the likeliest precisely known place in its reach.
Example:
select array_to_string(wayfix.cluster_places('{5, 5.1, 5.001}', '{52, 52, 52}'), ' ')
Result:
1 2 1$$;

create or replace function wayfix._label_places(
    places bigint[], starts float8[], ends float8[], night_hours float8[], work_hours float8[], workdays integer[]
)
returns table (place bigint, label text, first_day integer, last_day integer, n_days integer)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import routines
return wrapping.call(plpy, routines.label_places, places, starts, ends, night_hours, work_hours, workdays)
$$;

create or replace function wayfix._clock_seconds(local_times timestamp[])
returns float8[]
language sql immutable strict parallel safe
return array(select date_part('epoch', local_time) from unnest(local_times) as local_time);

create or replace function wayfix.label_places(
    places bigint[], local_starts timestamp[], local_ends timestamp[], night_hours float8[] default '{22, 6}',
    work_hours float8[] default '{9, 17}', workdays integer[] default '{1, 2, 3, 4, 5}'
)
returns table (place bigint, label text, first_day date, last_day date, n_days integer)
language sql immutable strict parallel safe
as $$
    select place, label, date '1970-01-01' + first_day, date '1970-01-01' + last_day, n_days
    from wayfix._label_places(
        places, wayfix._clock_seconds(local_starts), wayfix._clock_seconds(local_ends), night_hours, work_hours,
        workdays
    )
$$;

comment on function wayfix.label_places is
$$A row per period in which a place was home or work, from one device's visits in local time. Home is where most time
is spent, nights counting most. Work is where three working hours are spent on 30% of the workdays seen. A move
takes about nine days to show, and is an absence if undone within 60. No row where the evidence is too thin.
Example:
select place, label
from wayfix.label_places('{7, 7}', '{2024-03-04 20:00, 2024-03-05 20:00}', '{2024-03-05 07:00, 2024-03-06 07:00}')
Result:
7|home$$;

create or replace function wayfix._centre(
    lons float8[], lats float8[], weights float8[], out lon float8, out lat float8
)
language sql immutable strict parallel safe
as $$
    select degrees(atan2(y, x)), degrees(atan2(z, sqrt(x ^ 2 + y ^ 2)))
    from (
        select
            sum(weight * cosd(lat) * cosd(lon)) as x, sum(weight * cosd(lat) * sind(lon)) as y,
            sum(weight * sind(lat)) as z
        from unnest(lons, lats, weights) as points (lon, lat, weight)
    ) as sums
$$;

-- The key of a stay, trip or leg. It survives rebuilds, and reads as the device followed by Unix seconds.
create or replace function wayfix._episode_id(device_id integer, started_s float8)
returns bigint
language sql immutable parallel safe
return device_id * 10000000000 + floor(started_s)::bigint;
