{{ config(versioned_by='content') }}

{% set labels %}
    select noted.*, recorded.kind, recorded.n_fixes
    from {{ ref('int_modes_noted') }} as noted
    cross join lateral (
        select tracks.kind, sum(tracks.n_fixes) as n_fixes
        from {{ ref('tracks') }} as tracks
        where
            tracks.subject_id = noted.subject_id and tracks.device_id = noted.device_id
            and tracks.kind = any('{measured, path}')
            and tracks.day between (noted.started_at at time zone 'UTC')::date and (noted.ended_at at time zone 'UTC')::date
        group by tracks.kind
        order by tracks.kind <> {{ setting('preferred_kind') }}
        limit 1
    ) as recorded
{% endset %}

{% set training_data %}
    select
        md5(string_agg(
            concat_ws(' ', subject, device, kind, started_at, ended_at, mode), ',' order by device, started_at, ended_at, mode
        )) as truth_fingerprint,
        coalesce(sum(n_fixes), 0)::bigint as n_rows
    from ({{ labels }}) as labels
{% endset %}

{% set fit %}
    select wayfix._fit_modes(jsonb_agg(devices order by device collate "C", kind), {{ episode_limits() }})
    from (
        select
            subject, device, subject_id, device_id, kind,
            jsonb_agg(
                jsonb_build_array(date_part('epoch', started_at), date_part('epoch', ended_at), mode)
                order by started_at, ended_at, mode
            ) as labels
        from ({{ labels }}) as labels
        group by subject, device, subject_id, device_id, kind
    ) as devices
{% endset %}

-- wayfix._fit_modes reads the tracks itself, without the fixes of {{ ref('int_fixes_doubted') }}.
-- The parameters stay in wayfix.fitted_models: they hold where labelled journeys ran.
select
    version,
    stored_at,
    (provenance ->> 'n_legs')::integer as n_labelled_legs,
    array(select jsonb_array_elements_text(provenance -> 'modes')) as modes,
    (parameters ->> 'trust')::float8 as trust,
    scores ->> 'held_out_by' as held_out_by,
    (scores ->> 'n_legs')::integer as n_scored_legs,
    (scores ->> 'accuracy')::float8 as accuracy,
    (scores ->> 'accuracy_of_rules')::float8 as accuracy_of_rules,
    scores -> 'confusion' as confusion
from ({{ fitted_model('modes', training_data, fit) }}) as in_use
