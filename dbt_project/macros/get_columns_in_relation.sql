{# dbt-postgres calls every array ARRAY and every geometry USER-DEFINED, which unit tests cannot cast to. #}
{% macro postgres__get_columns_in_relation(relation) -%}
    {% call statement('get_columns_in_relation', fetch_result=true) %}
        select attname, format_type(atttypid, null), null as size, null as precision, null as scale
        from pg_attribute
        where attrelid = to_regclass({{ wayfix.literal(relation | string) }}) and attnum > 0 and not attisdropped
        order by attnum
    {% endcall %}
    {{ return(sql_convert_columns_in_relation(load_result('get_columns_in_relation').table)) }}
{% endmacro %}
