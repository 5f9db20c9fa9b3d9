{{ config(refill_by='device', indexes=[{'columns': ['fix_id']}]) }}

select
    {{ device_columns('devices') }},
    doubted.fix_id,
    doubted.fixed_at,
    unnest(doubted.flags) as flag
from {{ ref('int_fixes_doubted') }} as doubted
inner join {{ ref('stg_raw__devices') }} as devices on doubted.device_id = devices.device_id
where {{ is_stale('doubted') }}

union all

select
    {{ device_columns('jumps') }},
    tracks.fix_ids[jumps.number] as fix_id,
    jumps.started_at as fixed_at,
    'impossible_jump' as flag
from {{ ref('int_episodes_found') }} as jumps
inner join {{ ref('tracks') }} as tracks
    on
        jumps.subject_id = tracks.subject_id and jumps.device_id = tracks.device_id and jumps.kind = tracks.kind
        and (jumps.started_at at time zone 'UTC')::date = tracks.day
where jumps.episode = 'jump' and {{ is_stale('jumps') }}
