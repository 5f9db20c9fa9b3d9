{{ config(versioned_by='content', indexes=[{'columns': ['device_id', 'started_at']}]) }}

with devices as (
    select
        *,
        count(*) over (partition by lower(device)) = 1 as has_no_namesake
    from {{ ref('stg_raw__devices') }}
),

noted as (
    select
        device_id,
        started_at,
        ended_at,
        mode as written
    from {{ source('raw', 'mode_labels') }}
    union all
    select
        devices.device_id,
        entries.started_at,
        entries.ended_at,
        entries.transport as written
    from {{ source('raw', 'logbook_entries') }} as entries
    inner join devices
        on
            lower(entries.device) = lower(devices.device)
            and (devices.has_no_namesake or entries.device = devices.device)
),

vocabulary as materialized (
    select
        written,
        wayfix.transport_mode(written) as mode
    from noted
    group by written
)

select distinct
    {{ device_columns('devices') }},
    noted.started_at,
    noted.ended_at,
    vocabulary.mode
from noted
inner join vocabulary on noted.written = vocabulary.written
inner join devices on noted.device_id = devices.device_id
where vocabulary.mode is not null
