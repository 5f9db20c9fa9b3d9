{# A whole model: the one row of wayfix.fitted_models that is in use, or none. Give it versioned_by='content'.

   training_data is a query with one row: truth_fingerprint (text) and n_rows.
   fit is a query with one jsonb value, {"parameters": ..., "scores": ..., "provenance": ...}, NULL if it cannot fit.
   It runs only when there is no model yet, the fingerprint has changed, n_rows has doubled or fallen, or the user
   passes --vars '{refit: [name]}' or '{refit: all}'. An imported model stays in use until the user does that. #}
{% macro fitted_model(name, training_data, fit) %}
    {%- set asked = var('refit', []) -%}
    {%- set is_asked = asked == 'all' or name in ([asked] if asked is string else asked) -%}
    {#- Either comment changes the model's definition, so that it runs although its inputs are the same. #}
    {% if is_asked %}-- asked for in {{ invocation_id }}{% endif %}
    {% if execute -%}
    -- last imported: {{ run_query(
        "select coalesce(max(version), 0) from wayfix.fitted_models where origin = 'imported' and name = '" ~ name ~ "'"
    ).rows[0][0] }}
    {%- endif %}
    with training_data as ({{ training_data }}),

    in_use as materialized (
        select
            case
                when {{ 'n_rows > 0' if is_asked else 'false' }} or wayfix._needs_fit('{{ name }}', truth_fingerprint, n_rows)
                    then wayfix._store_model('{{ name }}', truth_fingerprint, n_rows, case when n_rows > 0 then ({{ fit }}) end)
                else wayfix._current_model('{{ name }}')
            end as model
        from training_data
    )

    select
        (model).name,
        (model).version,
        (model).origin,
        (model).stored_at,
        (model).n_rows,
        (model).parameters,
        (model).scores,
        (model).provenance
    from in_use
    where (model).name is not null
{% endmacro %}
