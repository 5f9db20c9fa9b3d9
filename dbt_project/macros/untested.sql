{% macro is_untested(relation, alias) %}
    {% if not execute or flags.WHICH != 'build' %}
        {{ return('true') }}
    {% endif %}
    {% set query %}
        select case when 0 = any(array_agg(device_id)) then 'true' else wayfix._device_condition('{{ alias }}', array_agg(device_id)) end
        from wayfix.built_versions
        where relation = '{{ plain_name(relation) }}' and not is_tested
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
        update wayfix.built_versions set is_tested = true
        where relation = any({{ literal(passed) }}) and not is_tested
    {% endif %}
{% endmacro %}
