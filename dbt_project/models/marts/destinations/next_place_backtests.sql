{{ config(refill_by='device', in_parallel=true, indexes=[{'columns': ['subject_id', 'device_id', 'left_at']}]) }}

-- Only in the select list does the planner count the call's cost for each device, and share them among workers.
with replays as (
    select
        {{ device_columns('histories') }},
        wayfix._backtest_visits(histories.stays, {{ setting('markov_orders') }}::integer[]) as visit
    from {{ ref('int_histories_packed') }} as histories
    where not histories.is_reference and histories.n_stays > 2 and {{ is_stale('histories') }}
)

select
    {{ device_columns('tried') }},
    to_timestamp(tried.left_s) as left_at,
    to_timestamp(tried.arrived_s) as arrived_at,
    tried.stayed_s,
    tried.method,
    tried.lon as predicted_lon,
    tried.lat as predicted_lat,
    tried.probability,
    tried.true_rank,
    tried.is_new,
    to_timestamp(tried.arrival_s[1]) as arrives_from,
    to_timestamp(tried.arrival_s[2]) as arrives_at,
    to_timestamp(tried.arrival_s[3]) as arrives_by,
    tried.stay_s[1] as stay_low_s,
    tried.stay_s[2] as stay_s,
    tried.stay_s[3] as stay_high_s,
    tried.n_earlier_visits,
    tried.n_fitted_on,
    (select version from {{ ref('destination_model') }}) as model_version
from (
    select
        *,
        (visit).*  -- noqa: AL03
    from replays
) as tried
