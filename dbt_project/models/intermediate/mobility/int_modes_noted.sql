{{ config(versioned_by='content', indexes=[{'columns': ['device_id', 'started_at']}]) }}

with noted as (
    select
        device_id,
        started_at,
        ended_at,
        mode as written
    from {{ source('raw', 'mode_labels') }}
    union all
    select
        entries.device_id,
        entries.started_at,
        entries.ended_at,
        entries.transport as written
    from {{ logbook_entries_of_devices() }} as entries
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
inner join {{ ref('stg_raw__devices') }} as devices on noted.device_id = devices.device_id
where vocabulary.mode is not null
