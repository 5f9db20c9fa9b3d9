{{ config(versioned_by='content') }}

-- Kept like a fitted model, so that a sweep which was asked for outlasts later builds for as long as it is true.
-- depends_on: {{ ref('settings') }} {{ ref('home_guesses') }}

{% set inputs %}
    select
        md5(concat_ws(
            ' ', {{ setting('unicity_cell_m') }}, {{ setting('unicity_window_s') }},
            (
                select sum(version) from wayfix.built_versions
                where relation in ('{{ plain_name(ref('int_homes_guessed')) }}', '{{ plain_name(ref('places')) }}')
            ),
            (
                select string_agg(distinct load_id::text, ',') from raw.load_contents
                where table_name in ('addresses', 'subject_details')
            )
        )) as truth_fingerprint,
        coalesce(sum(n_fixes), 0)::bigint as n_rows
    from {{ ref('int_tracks_audited') }}
{% endset %}

{% set sweep %}
    select jsonb_build_object('parameters', swept)
    from (
        select wayfix._assessment(null) as swept
        where {{ literal('privacy_sweep' in var('refit', [])) }} or (
            n_rows <= {{ setting('max_swept_fixes') }}
            and exists (select 1 from {{ source('raw', 'subject_details') }} where home_lon is not null)
        )
        offset 0
    ) as wanted
    where swept is not null
{% endset %}

{{ fitted_model('privacy_sweep', inputs, sweep) }}
