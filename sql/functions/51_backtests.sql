-- Histories, fitting and backtests, for the dbt models of destinations and next places.

create or replace function wayfix._utc_offset_s(time_zone text, instant timestamptz)
returns float8
language sql immutable parallel safe
return date_part('epoch', (instant at time zone time_zone) - (instant at time zone 'UTC'));

create or replace function wayfix._trip_record(track bytea, utc_offset_s float8, origin float8[], destination float8[])
returns bytea
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.trip_record, track, utc_offset_s, origin, destination)
$$;

-- Each row of stay_rows is as wayfix_udfs.destinations.history.stays_of takes it.
create or replace function wayfix._pack_history(records bytea, stay_rows float8[], place_radius_m float8)
returns table (trips bytea, stages bytea, stays bytea, entered_cells integer[])
language plpython3u immutable parallel safe rows 1
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return [wrapping.call(plpy, builds.packed_history, records, stay_rows, place_radius_m)]
$$;

create or replace function wayfix._fit_destination_model()
returns jsonb
language plpython3u stable parallel unsafe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.fitted, plpy)
$$;

create or replace function wayfix._backtest_trips(
    trips bytea, stages bytea, is_wanted boolean[], tries_each_term boolean
)
returns table (
    n_earlier_trips integer, is_new boolean, n_fitted_on integer, method text, fraction float8, lon float8, lat float8,
    probability float8, true_rank integer
)
language plpython3u stable strict parallel unsafe cost 1000000
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.trip_backtests, plpy, trips, stages, is_wanted, tries_each_term)
$$;

create or replace function wayfix._backtest_visits(stays bytea, markov_orders integer[])
returns table (
    left_s float8, arrived_s float8, stayed_s float8, n_earlier_visits integer, is_new boolean, n_fitted_on integer,
    method text, lon float8, lat float8, probability float8, true_rank integer, arrival_s float8[], stay_s float8[]
)
language plpython3u stable strict parallel unsafe cost 1000000
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.destinations import builds
return wrapping.call(plpy, builds.visit_backtests, plpy, stays, markov_orders)
$$;

-- PL/Python runs each query in a subtransaction, which a parallel worker may start only from PostgreSQL 17 on.
do $$
begin
    if current_setting('server_version_num')::integer >= 170000 then
        alter function wayfix._backtest_trips parallel safe;
        alter function wayfix._backtest_visits parallel safe;
    end if;
end
$$;
