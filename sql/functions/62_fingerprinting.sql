-- A scan is a JSON object of dBm by transmitter, as jsonb_object_agg(transmitter, rssi_dbm) makes it.

create or replace function wayfix._unix_seconds(times timestamptz[])
returns float8[]
language sql immutable strict parallel safe
return array(select date_part('epoch', instant - 'epoch'::timestamptz) from unnest(times) as instant);

create or replace function wayfix._fit_radio_map(
    scans jsonb[], lons float8[], lats float8[], buildings text[], floors integer[], times float8[], spot_m float8
)
returns jsonb
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import radio_map
return wrapping.call(plpy, radio_map.fit_radio_map, scans, lons, lats, buildings, floors, times, spot_m)
$$;

create or replace function wayfix.fit_radio_map(
    scans jsonb[], lons float8[], lats float8[], buildings text[] default null, floors integer[] default null,
    times timestamptz[] default null, spot_m float8 default 2
)
returns jsonb
language sql immutable parallel safe
return wayfix._fit_radio_map(scans, lons, lats, buildings, floors, wayfix._unix_seconds(times), spot_m);

comment on function wayfix.fit_radio_map is
$$A radio map from scans at known positions, for any named transmitters: Wi-Fi, cells, Bluetooth, FM. Scans of one spot,
floor and hour are pooled. Strengths outside -160 to 0 dBm count as not heard. NULL without a scan that has a position
and heard something.
Example:
select jsonb_array_length(
    wayfix.fit_radio_map(array['{"a": -50}', '{"a": -52}', '{"b": -60}']::jsonb[], '{5, 5, 5.001}', '{52, 52, 52}')
    -> 'entries'
)
Result:
2$$;

create or replace function wayfix._predict_fingerprints(
    radio_map jsonb, scans jsonb[], method text, k integer, times float8[], held_out_s float8
)
returns table (scan_number integer, lon float8, lat float8, radius_m float8, reason text, building text, floor integer)
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.positioning import fingerprints
return wrapping.call(plpy, fingerprints.predict_fingerprints, radio_map, scans, method, k, times, held_out_s)
$$;

create or replace function wayfix.predict_fingerprints(
    radio_map jsonb, scans jsonb[], method text default 'blend', k integer default null,
    times timestamptz[] default null, held_out interval default null
)
returns table (scan_number integer, lon float8, lat float8, radius_m float8, reason text, building text, floor integer)
language sql immutable parallel safe
as $$
    select * from wayfix._predict_fingerprints(
        radio_map, scans, method, k, wayfix._unix_seconds(times), date_part('epoch', held_out)
    )
$$;

comment on function wayfix.predict_fingerprints is
$$A position, building and floor for each scan, or the reason for none. The methods are knn, weighted_knn, gaussian,
histogram, blend (halfway between weighted_knn and gaussian) and sequence, which needs the times of one device's scans
and prefers positions that follow on from each other. k is 3 for knn and otherwise 16, unless given. With held_out, a
scan is not compared with what was surveyed within that time of it.
Example:
select scan_number, lon::real, floor, reason
from wayfix.predict_fingerprints(
    wayfix.fit_radio_map(
        array['{"a": -50, "b": -80}', '{"a": -80, "b": -50}']::jsonb[], '{5, 5.001}', '{52, 52}', floors => '{0, 3}'
    ),
    array['{"a": -79, "b": -52}', '{"c": -60}']::jsonb[]
)
Result:
1|5.001|3|
2|||no_known_transmitter$$;
