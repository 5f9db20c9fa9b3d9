{{ config(refill_by='device') }}

with scans as (
    select
        subject_id,
        device_id,
        array_agg(observed_at) as times,
        array_agg(transmitter) as transmitters
    from {{ source('raw', 'wifi_observations') }} as heard
    where {{ is_stale('heard') }}
    group by subject_id, device_id
),

records as (
    select
        subject_id,
        device_id,
        array_agg(observed_at) as times,
        array_agg(cell_key) as cells
    from {{ source('raw', 'cell_observations') }} as used
    where is_serving is not false and {{ is_stale('used') }}
    group by subject_id, device_id
),

windows as (
    select
        scans.device_id,
        'wifi' as signal,
        judged.started_at,
        judged.ended_at,
        judged.is_still,
        interval '0' as longest_pause
    from scans
    cross join
        lateral wayfix.stillness_by_wifi(
            scans.times, scans.transmitters, min_similarity => {{ setting('min_wifi_similarity') }}
        ) as judged
    union all
    select
        records.device_id,
        'cells' as signal,
        judged.started_at,
        judged.ended_at,
        judged.is_still,
        interval '15 minutes' as longest_pause
    from records
    cross join
        lateral wayfix.stillness_by_cells(
            records.times, records.cells, max_cells => {{ setting('max_still_cells') }}
        ) as judged
    where judged.is_still is not null
),

marked as (
    select
        *,
        is_still = lag(is_still) over in_turn and started_at - lag(ended_at) over in_turn <= longest_pause as goes_on
    from windows
    window in_turn as (partition by device_id, signal order by started_at)
),

numbered as (
    select
        *,
        count(*) filter (where goes_on is not true) over (partition by device_id, signal order by started_at) as run
    from marked
)

select
    {{ device_columns('devices') }},
    numbered.signal,
    min(numbered.started_at) as started_at,
    max(numbered.ended_at) as ended_at,
    numbered.is_still
from numbered
inner join {{ ref('stg_raw__devices') }} as devices on numbered.device_id = devices.device_id
group by {{ device_columns('devices') }}, numbered.signal, numbered.run, numbered.is_still
