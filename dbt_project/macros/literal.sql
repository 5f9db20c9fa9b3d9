{% macro literal(value) -%}
    {%- if value is none -%}
        null
    {%- elif value is string -%}
        '{{ value | replace("'", "''") }}'
    {%- elif value is iterable -%}
        array[{% for item in value %}{{ literal(item) }}{{ ', ' if not loop.last }}{% endfor %}]
    {%- else -%}
        {{ value | string | lower }}
    {%- endif -%}
{%- endmacro %}
