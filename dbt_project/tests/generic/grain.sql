{# Fails on keys that occur twice. Within `dbt build`, a relation that is refilled by device is checked only for the
   devices that have not passed since they were refilled; `dbt test` checks every row. #}
{% test grain(model, columns) %}
    select {{ columns | join(', ') }}, count(*) as n_rows
    from {{ model }} as tested
    where {{ is_untested(model, 'tested') }}
    group by {{ columns | join(', ') }}
    having count(*) > 1
{% endtest %}
