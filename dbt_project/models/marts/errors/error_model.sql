{{ config(versioned_by='content') }}

{%- set training_data = calibration_fingerprint(
    ref('calibration_fixes'),
    ['accuracy_m', 'error_m', 'source', 'group_name', 'configuration'] + tower_columns()[:3]
) %}

{%- set fit %}
    with known_days as (
        select subject_id, device_id, min(fixed_at) as started_at, max(fixed_at) as ended_at
        from {{ ref('calibration_fixes') }}
        group by subject_id, device_id, date_bin('1 day', fixed_at, 'epoch')
    ),

    -- A fix's features look less than two hours around it.
    parts as materialized (
        select tracks.*, row_number() over (order by tracks.device collate "C", tracks.day) as part
        from {{ ref('tracks') }} as tracks
        where kind = 'measured' and (subject_id, device_id, day) in (
            select subject_id, device_id, (edge at time zone 'UTC')::date
            from known_days, unnest(array[started_at - interval '2 hours', started_at, ended_at + interval '2 hours']) as edge
        )
    ),

    fitted as materialized (
        select wayfix._fit_error_model(
            array_agg(device_id order by part),
            array_agg(wayfix.pack(track) order by part),
            array_agg(array_to_json(sources)::text order by part),
            (
                select {{ json_of_arrays(['part', 'vertex', 'error_m', 'group_name', 'configuration'], 'part, vertex') }}
                from (
                    select part, unnest(fix_ids) as fix_id, generate_series(1, n_fixes) as vertex from parts
                ) as vertices
                inner join {{ ref('calibration_fixes') }} using (fix_id)
            ),
            (select towers from {{ ref('int_towers_packed') }})
        ) as model
        from parts
    ),

    files as (
        select
            coalesce(member, regexp_replace(path, '.*/', '')) as name, format, sha256, is_simulated
        from {{ source('raw', 'loads') }}
        where load_id in (
            select load_id
            from {{ source('raw', 'load_contents') }}
            where table_name in ('logbook_entries', 'cell_towers') or table_name = 'fixes' and device_id in (
                select device_id from known_days
                union all
                select device_id from {{ ref('stg_raw__devices') }}
                where is_reference and subject_id in (select subject_id from known_days)
            )
        )
    )

    select jsonb_set(model, '{provenance}', model -> 'provenance' || (
        select jsonb_build_object(
            'grouped_by', string_agg(distinct grouped_by, ', '),
            'first_day', (min(fixed_at) at time zone 'UTC')::date,
            'last_day', (max(fixed_at) at time zone 'UTC')::date,
            'is_simulated', (select coalesce(bool_or(is_simulated), false) from files),
            'files', (select coalesce(jsonb_agg(files order by name, sha256), '[]') from files)
        )
        from {{ ref('calibration_fixes') }}
    ))
    from fitted
{% endset %}

{{ fitted_model('error_model', training_data, fit) }}
