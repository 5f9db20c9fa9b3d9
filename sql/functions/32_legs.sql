create or replace function wayfix.transport_mode(written text)
returns text
language sql immutable strict parallel safe
return (
    select mode
    from (
        values
            ('walk', 'walk|walking|walked|foot|pedestrian|run|running|jog|jogging|hike|hiking'),
            ('bike', 'bike|biking|bicycle|bicycling|cycle|cycling|e ?bike'),
            ('bus', 'bus|coach|trolley ?bus'),
            ('car', 'car|taxi|cab|drive|driving|auto|automobile|van|passenger vehicle'),
            ('rail', 'rail|railway|train|subway|metro|underground|tram|streetcar|light rail')
    ) as modes (mode, words)
    where trim(regexp_replace(lower(written), '[\s_-]+', ' ', 'g')) ~ ('^((by|in|on) )?(' || words || ')$')
);

comment on function wayfix.transport_mode is
$$The mode that a label or logbook entry names: walk, bike, bus, car or rail. NULL for anything else, such as a boat.
Example:
select wayfix.transport_mode('IN_TRAM')
Result:
rail$$;

-- The trips are those of one device. Without a model_version the rules decide.
create or replace function wayfix._legs(trips bytea[], model_version integer, split boolean)
returns table (
    trip_number integer, started_s float8, ended_s float8, mode text, probability float8, length_m float8,
    mean_speed_mps float8, speed_p95_mps float8, acceleration_p95_mps2 float8, heading_changes_per_km float8,
    stops_per_km float8, velocity_changes_per_km float8
)
language plpython3u stable parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import mode_rows
return wrapping.call(plpy, mode_rows.leg_rows, plpy, trips, model_version, split)
$$;

create or replace function wayfix._fit_modes(devices jsonb, limits float8[])
returns jsonb
language plpython3u stable strict parallel restricted
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import mode_rows
return wrapping.call(plpy, mode_rows.fit_modes, plpy, devices, limits)
$$;

create or replace function wayfix.find_legs(
    track public.geometry, split boolean default true, use_model boolean default true
)
returns table (started_at timestamptz, ended_at timestamptz, mode text, probability float8, length_m float8)
language sql stable strict parallel restricted
as $$
    select to_timestamp(started_s), to_timestamp(ended_s), mode, probability, length_m
    from wayfix._legs(
        array[wayfix.pack(track)], case when use_model then (wayfix._current_model('modes')).version end, split
    )
$$;

comment on function wayfix.find_legs is
$$The legs of one trip (Unix seconds as M), cut where walking begins or ends (Zheng et al. 2008); with split off, the
whole track as one leg. The mode comes from the model that the last build learned from the workspace's labels, or from
stated rules if there is none or use_model is off. It is NULL above 100 m/s. No rows for NULL or a single instant.
Example:
select mode from wayfix.find_legs('LINESTRING M (5 52 0, 5.001 52 50, 5.002 52 100, 5.003 52 150)', use_model => false)
Result:
walk$$;

create or replace function wayfix._motion_features(
    packed bytea, heading_change_deg float8, stop_speed_mps float8, velocity_change float8
)
returns table (
    length_m float8, mean_speed_mps float8, speed_p95_mps float8, acceleration_p95_mps2 float8,
    heading_changes_per_km float8, stops_per_km float8, velocity_changes_per_km float8
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.mobility import mode_rows
return wrapping.call(plpy, mode_rows.feature_rows, packed, heading_change_deg, stop_speed_mps, velocity_change)
$$;

create or replace function wayfix.motion_features(
    track public.geometry, heading_change_deg float8 default 19, stop_speed_mps float8 default 3.4,
    velocity_change float8 default 0.26
)
returns table (
    length_m float8, mean_speed_mps float8, speed_p95_mps float8, acceleration_p95_mps2 float8,
    heading_changes_per_km float8, stops_per_km float8, velocity_changes_per_km float8
)
language sql immutable strict parallel safe
as $$
    select * from wayfix._motion_features(wayfix.pack(track), heading_change_deg, stop_speed_mps, velocity_change)
$$;

comment on function wayfix.motion_features is
$$Speed, acceleration and the three rates of Zheng et al. (2008): steps per km that turn by more than
heading_change_deg, are slower than stop_speed_mps, or change speed by more than the share velocity_change. The track is
first thinned to a fix every 2 s; sparser tracks give lower rates. Percentiles are read from histograms that end at 90
m/s and 5 m/s². Rates are NULL for a track of no length, and there is no row for NULL or a single instant.
Example:
select round(length_m), round(heading_changes_per_km::numeric, 1)
from wayfix.motion_features('LINESTRING M (0 0 0, 0.001 0 10, 0.001 0.001 20)')
Result:
222|4.5$$;
