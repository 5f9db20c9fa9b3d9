{{ config(
    refill_by='device',
    indexes=[
        {'columns': ['subject_id', 'device_id', 'started_at']},
        {'columns': ['subject_id', 'device_id', 'ended_at']},
        {'columns': ['stay_id']},
    ],
) }}

with found as (
    select
        *,
        date_part('epoch', ended_at - started_at) as duration_s
    from {{ ref('int_episodes_found') }} as episodes
    where episode = 'stay' and {{ is_stale('episodes') }}
),

clustered as (
    select
        array_agg(episode_id order by started_at) as stay_ids,
        wayfix.cluster_places(
            array_agg(lon order by started_at), array_agg(lat order by started_at),
            array_agg(duration_s + 1 order by started_at), array_agg(metres order by started_at),
            method => {{ setting('place_method') }}, radius_m => {{ setting('place_radius_m') }},
            min_stays => {{ setting('min_place_stays') }}
        ) as place_numbers
    from found
    group by subject_id, device_id
),

placed as (
    select
        listed.stay_id,
        min(listed.stay_id) over (partition by clustered.stay_ids[1], listed.place_number) as place_id
    from clustered
    cross join lateral unnest(clustered.stay_ids, clustered.place_numbers) as listed (stay_id, place_number)
    where listed.place_number is not null
)

select
    {{ device_columns('found') }},
    found.kind,
    found.episode_id as stay_id,
    found.started_at,
    found.ended_at,
    found.last_seen_at,
    found.first_seen_elsewhere_at,
    found.duration_s,
    found.unobserved_s,
    found.unobserved_s > 0 as is_inferred,
    found.lon,
    found.lat,
    found.metres as accuracy_m,
    found.number as n_fixes,
    found.time_zone,
    found.started_at at time zone found.time_zone as local_start,
    found.ended_at at time zone found.time_zone as local_end,
    placed.place_id
from found
left join placed on found.episode_id = placed.stay_id
