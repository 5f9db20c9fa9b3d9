{# The thresholds in force, as wayfix._episodes takes them. #}
{% macro episode_limits() -%}
    array[
        {%- for name in ['stay_radius_m', 'min_stay_s', 'min_parked_s', 'min_gap_s', 'max_bridge_s', 'max_speed_mps'] -%}
            {{ setting(name) }}{{ ', ' if not loop.last }}
        {%- endfor -%}
    ]::float8[]
{%- endmacro %}

{# The columns that open every per-device relation. #}
{% macro device_columns(alias) -%}
    {{ alias }}.subject, {{ alias }}.device, {{ alias }}.subject_id, {{ alias }}.device_id
{%- endmacro %}
