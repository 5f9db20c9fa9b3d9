{{ config(refill_by='device', indexes=[{'columns': ['subject_id', 'device_id', 'trip_id']}]) }}

with unbroken as (
    select
        subject_id,
        device_id,
        trip_id,
        count(*) over (partition by device_id) as n_trips,
        row_number() over (partition by device_id order by min(started_at) desc) as age
    from {{ ref('matched_routes') }} as routes
    where {{ is_stale('routes') }}
    group by subject_id, device_id, trip_id
    having
        count(*) = 1
        and bool_and(profile = 'car' and kind = 'measured' and confidence >= {{ setting('min_route_confidence') }})
),

-- The first and last edges are driven in part, so a drive runs from the end of one to the start of the other.
drives as (
    select
        routes.subject,
        routes.device,
        routes.subject_id,
        routes.device_id,
        routes.trip_id,
        routes.started_at,
        unbroken.age::integer as age,
        wayfix._slot(routes.started_at, routes.time_zone) as slot,
        wayfix._boxes_around(routes.geom, 500 + routes.length_m / 5) as boxes,
        first_link.target as source,
        last_link.source as target,
        passed.edges[2:cardinality(passed.edges) - 1] as edges
    from unbroken
    inner join {{ ref('matched_routes') }} as routes
        on
            unbroken.subject_id = routes.subject_id and unbroken.device_id = routes.device_id
            and unbroken.trip_id = routes.trip_id
    cross join
        lateral (
            select array_agg(passages.directed_edge_id) as edges from wayfix._passages(routes.passages) as passages
        ) as passed
    cross join lateral wayfix._link_ends(passed.edges[1]) as first_link
    cross join lateral wayfix._link_ends(passed.edges[cardinality(passed.edges)]) as last_link
    where
        unbroken.n_trips >= {{ setting('min_trips_for_habits') }}
        and unbroken.age <= {{ setting('max_compared_trips') }}
        and cardinality(passed.edges) > 2
),

-- The router reads {{ ref('road_links') }}.
fastest as (
    {{ planned_by_device('fastest') }}
)

select
    drives.*,
    fastest.edges as fastest_edges,
    least(by_router.time_s / nullif(driven.time_s, 0), 1) as efficiency
from drives
inner join
    fastest
    on drives.device_id = fastest.device_id and drives.source = fastest.source and drives.target = fastest.target
cross join
    lateral wayfix._measured(array(
        select listed.id from unnest(fastest.edges) as listed (id)
        where not array[listed.id] <@ drives.edges
    )) as by_router
cross join lateral wayfix._measured(array(
    select listed.id from unnest(drives.edges) as listed (id)
    where not array[listed.id] <@ fastest.edges
)) as driven
