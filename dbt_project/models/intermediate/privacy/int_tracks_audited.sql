{{ config(refill_by='device') }}

-- Whoever reads these tracks leaves out the fixes of {{ ref('int_fixes_doubted') }}.
select distinct on (tracks.device_id)
    {{ device_columns('tracks') }},
    tracks.kind,
    sum(tracks.n_fixes) as n_fixes
from {{ ref('tracks') }} as tracks
where {{ is_stale('tracks') }}
group by tracks.subject, tracks.device, tracks.subject_id, tracks.device_id, tracks.kind
order by tracks.device_id, tracks.kind <> {{ setting('preferred_kind') }}, tracks.kind
