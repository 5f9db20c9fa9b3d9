{{ config(
    refill_by='device',
    indexes=[{'columns': ['subject_id', 'device_id', 'episode', 'started_at']}, {'columns': ['episode_id']}],
) }}

-- wayfix._episodes reads the tracks itself, without the fixes of {{ ref('int_fixes_doubted') }}.
with streams as (
    select
        {{ device_columns('tracks') }},
        tracks.kind,
        rank() over (partition by tracks.device_id order by tracks.kind <> {{ setting('preferred_kind') }}, tracks.kind)
        = 1 as is_chosen
    from {{ ref('tracks') }} as tracks
    where {{ is_stale('tracks') }}
    group by tracks.subject, tracks.device, tracks.subject_id, tracks.device_id, tracks.kind
)

select
    {{ device_columns('streams') }},
    streams.kind,
    found.episode,
    wayfix._episode_id(streams.device_id, found.started_s) as episode_id,
    to_timestamp(found.started_s) as started_at,
    to_timestamp(found.ended_s) as ended_at,
    to_timestamp(found.last_seen_s) as last_seen_at,
    to_timestamp(found.elsewhere_s) as first_seen_elsewhere_at,
    found.lon,
    found.lat,
    found.end_lon,
    found.end_lat,
    found.number,
    found.metres,
    found.unobserved_s,
    found.context,
    case when found.episode in ('stay', 'trip') then wayfix.time_zone(found.lon, found.lat) end as time_zone,
    st_geomfromwkb(found.wkb, 4326) as track
from streams
cross join lateral wayfix._episodes(
    null, streams.subject_id, streams.device_id, streams.kind,
    case when streams.is_chosen then array['stay', 'trip', 'gap', 'jump'] else array['jump'] end,
    {{ episode_limits() }}, false
) as found
