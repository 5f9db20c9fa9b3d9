create or replace function wayfix._homes(
    packed bytea, subject_id integer, device_id integer, kind text, limits float8[], hours integer[]
)
returns table (finder text, lon float8, lat float8)
language plpython3u stable parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import stored
return wrapping.call(plpy, stored.home_rows, plpy, packed, (subject_id, device_id, kind), limits, hours)
$$;

create or replace function wayfix.find_homes(
    track public.geometry default null, device text default null, kind text default 'measured'
)
returns table (finder text, lon float8, lat float8)
language sql stable parallel restricted
as $$
    select finder, lon, lat
    from wayfix._device(device, kind) as stored, wayfix._homes(
        wayfix.pack(track), stored.subject_id, stored.device_id, kind,
        wayfix._limits(100, '10 minutes', '5 minutes', '5 minutes', '72 hours', 350), null
    )
$$;

comment on function wayfix.find_homes is
$$Where the owner of a track (Unix seconds as M) or of a device lives, by each of Krumm's (2007) finders:
last_destination, weighted_median, largest_cluster and best_time. Here best_time takes the local hour nearest 03:00 that
has fixes;
analytics.home_guesses learns the hours from known homes. No rows for NULL.
Example:
select finder, lon, lat
from wayfix.find_homes('LINESTRING M (5 52 7200, 5 52 30000, 5.1 52 31000, 5 52 32000, 5 52 90000)')
Result:
last_destination|5|52
weighted_median|5|52
largest_cluster|5|52
best_time|5|52$$;

create or replace function wayfix._best_hours()
returns integer[]
language plpython3u stable parallel restricted
as $$
from wayfix_udfs.privacy import stored
return stored.best_hours(plpy)
$$;

create or replace function wayfix._nearest_addresses(lons float8[], lats float8[])
returns table (lon float8, lat float8, address_lon float8, address_lat float8)
language plpython3u stable strict parallel restricted
as $$
from wayfix_udfs.privacy import stored
return stored.nearest_addresses(plpy, lons, lats)
$$;

create or replace function wayfix._unicity(cell_m float8, window_s float8)
returns table (device_id integer, n_points integer, singled_out_share float8)
language plpython3u stable strict parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import stored
return wrapping.call(plpy, stored.unicity_rows, plpy, cell_m, window_s)
$$;

-- The rows of analytics.privacy_tradeoffs for one policy or, given NULL, for the whole sweep. It reads the vault.
create or replace function wayfix._assessment(policy jsonb)
returns jsonb
language plpython3u stable parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.privacy import stored
return wrapping.call(plpy, stored.assessment, plpy, policy)
$$;
