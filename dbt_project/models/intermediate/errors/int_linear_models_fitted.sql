{{ config(versioned_by='content') }}

{%- set columns = ['accuracy_m', 'error_m', 'group_name', 'configuration'] + logbook_factors() + tower_columns() %}

{%- set fit %}
    select jsonb_build_object(
        'parameters', wayfix._fit_paper_models({{ json_of_arrays(columns, 'ordinal') }})
    )
    from (
        select *, row_number() over (order by device collate "C", fixed_at, lon, lat) as ordinal
        from {{ ref('calibration_fixes') }}
    ) as fixes
{% endset %}

{{ fitted_model('linear_models', calibration_fingerprint(ref('calibration_fixes'), columns), fit) }}
