{{ config(refill_by='device', in_parallel=true, indexes=[{'columns': ['subject_id', 'device_id', 'started_at']}]) }}

-- wayfix._backtest_trips also reads {{ ref('int_cells_covered') }} and {{ ref('int_cells_timed') }}.
-- Only in the select list does the planner count its cost for each device, and share the devices among workers.
with replays as (
    select
        histories.device_id,
        wayfix._backtest_trips(
            histories.trips, histories.stages, histories.is_backtested, {{ setting('backtest_each_term') }}::boolean
        ) as tried
    from {{ ref('int_histories_packed') }} as histories
    where
        not histories.is_reference
        and array_position(histories.is_backtested, true) is not null
        and {{ is_stale('histories') }}
),

backtests as materialized (
    select
        (replays.tried).*,  -- noqa: AL03
        histories.trip_ids[(replays.tried).n_earlier_trips + 1] as trip_id
    from replays
    inner join {{ ref('int_histories_packed') }} as histories on replays.device_id = histories.device_id
)

select
    {{ device_columns('trips') }},
    trips.trip_id,
    trips.started_at,
    trips.ended_at,
    backtests.method,
    backtests.fraction,
    trips.started_at + backtests.fraction * trips.duration_s * interval '1 second' as predicted_at,
    backtests.lon as predicted_lon,
    backtests.lat as predicted_lat,
    trips.destination_lon,
    trips.destination_lat,
    wayfix.distance_m(backtests.lon, backtests.lat, trips.destination_lon, trips.destination_lat) as error_m,
    backtests.probability,
    backtests.true_rank,
    backtests.is_new,
    backtests.n_earlier_trips,
    backtests.n_fitted_on,
    (select version from {{ ref('destination_model') }}) as model_version
from backtests
inner join {{ ref('trips') }} as trips on backtests.trip_id = trips.trip_id
where {{ is_stale('trips') }}
