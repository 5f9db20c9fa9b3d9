{# Those of the methods that are in force, as a text array. #}
{% macro chosen_methods(methods) -%}
    {%- set known = ['serving', 'proximity', 'centroid', 'trilateration'] + fingerprint_methods() -%}
    {%- set chosen = var('positioning_methods', positioning_settings()['positioning_methods'][0]) -%}
    {%- if project_name == 'wayfix' and (chosen is string or chosen is not iterable or chosen | reject('in', known) | list) -%}
        {{ exceptions.raise_compiler_error('positioning_methods must be a list of ' ~ known | join(', ') ~ ', not ' ~ chosen) }}
    {%- endif -%}
    {{ literal(methods | select('in', chosen) | list) }}::text[]
{%- endmacro %}

{% macro fingerprint_methods() %}
    {{ return(['knn', 'weighted_knn', 'gaussian', 'histogram', 'blend', 'sequence']) }}
{% endmacro %}

{# Scans of one half are located by the path loss that was fitted to the other. #}
{% macro scan_half(alias) -%}
    date_part('hour', {{ alias }}.fixed_at at time zone 'UTC')::integer % 2
{%- endmacro %}
