{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'trip_id']}]) }}

select
    trips.subject,
    trips.device,
    trips.subject_id,
    trips.device_id,
    trips.trip_id,
    breaks.after_piece,
    breaks.started_at,
    breaks.ended_at,
    case
        when breaks.is_first and breaks.is_last then 'whole trip'
        when breaks.is_first then 'start'
        when breaks.is_last then 'end'
        else 'between pieces'
    end as part
from {{ ref('trips') }} as trips
cross join
    lateral (
        select
            marks.piece as after_piece,
            marks.ended_at as started_at,
            lead(marks.started_at, 1, trips.ended_at) over in_order as ended_at,
            marks.piece = 0 as is_first,
            lead(marks.piece) over in_order is null as is_last
        from (
            select
                0 as piece,
                trips.started_at,
                trips.started_at as ended_at
            union all
            select
                routes.piece,
                routes.started_at,
                routes.ended_at
            from {{ ref('matched_routes') }} as routes
            where
                routes.subject_id = trips.subject_id and routes.device_id = trips.device_id
                and routes.trip_id = trips.trip_id
        ) as marks
        window in_order as (order by marks.piece)
    ) as breaks
where
    (breaks.ended_at > breaks.started_at or breaks.is_first = breaks.is_last)
    and {{ is_stale('trips') }} and exists (select 1 from {{ ref('road_edges') }})
