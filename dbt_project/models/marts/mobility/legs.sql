{{ config(
    refill_by='device',
    indexes=[{'columns': ['subject_id', 'device_id', 'started_at']}, {'columns': ['trip_id']}],
) }}

with journeys as (
    select
        {{ device_columns('trips') }},
        trips.kind,
        array_agg(trips.episode_id order by trips.started_at) as trip_ids,
        array_agg(wayfix.pack(trips.track) order by trips.started_at) as tracks
    from {{ ref('int_episodes_found') }} as trips
    where trips.episode = 'trip' and {{ is_stale('trips') }}
    group by trips.subject, trips.device, trips.subject_id, trips.device_id, trips.kind
)

select
    {{ device_columns('journeys') }},
    journeys.kind,
    wayfix._episode_id(journeys.device_id, found.started_s) as leg_id,
    journeys.trip_ids[found.trip_number] as trip_id,
    to_timestamp(found.started_s) as started_at,
    to_timestamp(found.ended_s) as ended_at,
    found.mode,
    found.probability,
    model.version as model_version,
    found.ended_s - found.started_s as duration_s,
    found.length_m,
    found.mean_speed_mps,
    found.speed_p95_mps,
    found.acceleration_p95_mps2,
    found.heading_changes_per_km,
    found.stops_per_km,
    found.velocity_changes_per_km
from journeys
left join {{ ref('mode_model') }} as model on true
cross join lateral wayfix._legs(journeys.tracks, model.version, true) as found
