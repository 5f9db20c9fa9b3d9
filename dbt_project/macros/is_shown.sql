{# Whether a raw fix was a row of `fixes` when built.last_load_id was its device's last load. Raw rows never change and
   merges say from which load they hold, so a view with this condition changes only when the table `built` does. #}
{% macro is_shown(fixes, built) -%}
    {{ fixes }}.load_id <= {{ built }}.last_load_id and not exists (
        select 1 from {{ ref('int_fixes_merged') }} as merged
        where merged.fix_id = {{ fixes }}.fix_id and merged.outranked_by_load_id <= {{ built }}.last_load_id
    )
{%- endmacro %}
