{{ config(versioned_by='content') }}

with neighbours as (
    select
        subject_id,
        device_id,
        load_id,
        first_at,
        last_at,
        max(last_at) over (by_start rows between unbounded preceding and 1 preceding) as earlier_loads_end_at,
        lead(first_at) over by_start as next_load_starts_at
    from {{ source('raw', 'load_contents') }}
    where table_name = 'fixes'
    window by_start as (partition by device_id order by first_at, load_id)
)

select
    neighbours.subject_id,
    neighbours.device_id,
    neighbours.load_id,
    loads.sha256,
    case
        when neighbours.earlier_loads_end_at >= neighbours.first_at then neighbours.first_at
        else neighbours.next_load_starts_at
    end as started_at,
    case
        when neighbours.next_load_starts_at <= neighbours.last_at then neighbours.last_at
        else least(neighbours.last_at, neighbours.earlier_loads_end_at)
    end as ended_at
from neighbours
inner join {{ source('raw', 'loads') }} as loads on neighbours.load_id = loads.load_id
where neighbours.earlier_loads_end_at >= neighbours.first_at or neighbours.next_load_starts_at <= neighbours.last_at
