{# A model of schema reporting says what it shows, and its rows are filtered to match:
   shows='people'   the default: rows about a subject or device. Empty until `wayfix access --show-people`
   shows='groups'   aggregates with a column n_subjects. Rows of fewer than wayfix.access_settings.min_subjects are hidden
   shows='open'     no positions and no names. Always visible #}
{% macro guarded(query, shows) -%}
    {%- if shows == 'people' -%}
        select shown.* from ({{ query }}
        ) as shown cross join wayfix.access_settings where access_settings.shows_people
    {%- elif shows == 'groups' -%}
        {#- The offset keeps a reader's conditions out, or EXPLAIN ANALYZE would count the hidden rows that meet them. -#}
        select shown.* from ({{ query }}
        ) as shown cross join wayfix.access_settings where shown.n_subjects >= access_settings.min_subjects offset 0
    {%- elif shows == 'open' -%}
        {{ query }}
    {%- else -%}
        {{ exceptions.raise_compiler_error("shows must be 'people', 'groups' or 'open', not " ~ shows) }}
    {%- endif -%}
{%- endmacro %}
