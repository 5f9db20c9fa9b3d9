{{ config(shows='open') }}

select
    run_id,
    started_at,
    date_part('epoch', ended_at - started_at) as duration_s,
    outcome,
    n_loaded,
    n_waiting,
    n_set_aside,
    is_built
from wayfix.runs
