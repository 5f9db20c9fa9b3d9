{% macro tower_columns() %}
    {{ return([
        'tower_1_distance_m', 'tower_2_distance_m', 'tower_3_distance_m',
        'tower_1_angle_deg', 'tower_2_angle_deg', 'tower_3_angle_deg',
    ]) }}
{% endmacro %}

{# What fitted_model asks of the calibration data. It uses no id, so the order of loading plays no part. #}
{% macro calibration_fingerprint(calibration_fixes, columns) %}
    select
        sum(hashtextextended((device, fixed_at, lon, lat, {{ columns | join(', ') }})::text, 0))::text as truth_fingerprint,
        count(*) as n_rows
    from {{ calibration_fixes }}
{% endmacro %}

{# The columns as one JSON object of arrays, in the order of the rows that are aggregated. #}
{% macro json_of_arrays(columns, order_by) -%}
    json_build_object(
        {%- for column in columns %}'{{ column }}', array_agg({{ column }} order by {{ order_by }}){{ ', ' if not loop.last }}{% endfor -%}
    )
{%- endmacro %}
