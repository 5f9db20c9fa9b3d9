{{ config(refill_by='device') }}

select
    {{ device_columns('tracks') }},
    guessed.finder,
    guessed.lon,
    guessed.lat
from {{ ref('int_tracks_audited') }} as tracks
cross join {{ ref('int_home_hours_ranked') }} as ranked
cross join
    lateral wayfix._homes(
        null, tracks.subject_id, tracks.device_id, tracks.kind, {{ episode_limits() }}, ranked.hours
    ) as guessed
where {{ is_stale('tracks') }}
