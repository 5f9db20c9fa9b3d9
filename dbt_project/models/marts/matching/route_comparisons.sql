with drives as (
    select *
    from {{ ref('int_drives_rated') }}
    order by age, device
    limit {{ setting('max_compared_trips') }}
),

-- The router reads {{ ref('road_links') }}, {{ ref('int_driving_times_summed') }},
-- {{ ref('int_passages_timed') }} and {{ ref('int_edges_driven') }}.
plans as (
    select
        trip_id,
        'fastest' as method,
        fastest_edges as edges
    from drives
    union all
    select
        drives.trip_id,
        'shortest' as method,
        planned.edges
    from ({{ planned_by_device('shortest') }}) as planned
    inner join drives
        on planned.device_id = drives.device_id and planned.source = drives.source and planned.target = drives.target
    union all
    -- These costs differ from trip to trip, since each is left out of the speeds and habits.
    select
        drives.trip_id,
        methods.method,
        planned.edges
    from drives
    cross join (values ('fastest_at'), ('personal')) as methods (method)
    cross join lateral wayfix._planned_routes(
        wayfix._planning_query(methods.method, 'car', drives.boxes, drives.slot, drives.device_id, drives.trip_id),
        array[drives.source], array[drives.target]
    ) as planned
)

select
    drives.subject,
    drives.device,
    drives.subject_id,
    drives.device_id,
    drives.trip_id,
    drives.started_at,
    plans.method,
    plans.edges = drives.edges as is_reproduced,
    common.length_m / nullif(driven.length_m, 0) as share_in_common,
    driven.length_m as driven_length_m,
    planned.length_m as planned_length_m,
    driven.time_s as driven_free_flow_s,
    planned.time_s as planned_free_flow_s
from drives
inner join plans on drives.trip_id = plans.trip_id
cross join lateral wayfix._measured(drives.edges) as driven
cross join lateral wayfix._measured(plans.edges) as planned
cross join lateral wayfix._measured(array(
    select unnest(drives.edges)
    intersect
    select unnest(plans.edges)
)) as common
