{% macro is_untested(relation, alias) %}
    {% if not execute or flags.WHICH != 'build' %}
        {{ return('true') }}
    {% endif %}
    {% set query %}
        select coalesce((
            select wayfix._device_condition('{{ alias }}', untested_device_ids) from wayfix.built_versions
            where relation = '{{ plain_name(relation) }}' and not 0 = any(untested_device_ids)
        ), 'true')
    {% endset %}
    {{ return(adapter.execute(query, fetch=true)[1].rows[0][0]) }}
{% endmacro %}

{% macro record_passed_tests(results) %}
    {% set passed = [] %}
    {% for result in results if result.status == 'pass' and result.node.name.startswith('grain_') %}
        {% set tested = graph.nodes[result.node.attached_node] %}
        {% do passed.append(tested.schema ~ '.' ~ tested.alias) %}
    {% endfor %}
    {% if passed %}
        update wayfix.built_versions set untested_device_ids = '{}'
        where relation = any({{ literal(passed) }}) and untested_device_ids <> '{}'
    {% endif %}
{% endmacro %}
