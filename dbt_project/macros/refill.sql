{# Both keep the relation, skip the work when nothing it rests on has changed, and write descriptions to the catalogue.
   refill_by='device'       a device's rows rest only on that device's rows of the inputs, and on inputs without devices
   versioned_by='content'   for small tables: later models are rebuilt only where the rows came out different
   in_parallel=true         the query may use parallel workers, so its result must not depend on the order of rows #}

{% materialization refilled_table, adapter='postgres' %}
    {{ return(refill('table', sql)) }}
{% endmaterialization %}

{% materialization kept_view, adapter='postgres' %}
    {{ return(refill('view', sql)) }}
{% endmaterialization %}

{% macro refill(kind, query) %}
    {% set descriptions = shared_column_descriptions() %}
    {% for name, column in model.columns.items() if column.description %}
        {% do descriptions.update({name: column.description}) %}
    {% endfor %}
    {% set shows = model.config.get('shows', 'people') if this.schema == 'reporting' else none %}
    {% if shows and kind != 'view' %}
        {{ exceptions.raise_compiler_error('a reporting model must be a kept_view; keep its rows in a mart') }}
    {% endif %}
    {% set request = {
        'relation': plain_name(this),
        'kind': kind,
        'query': guarded(query, shows) if shows is not none else query,
        'shows': shows,
        'by_device': model.config.get('refill_by') == 'device',
        'by_content': model.config.get('versioned_by') == 'content',
        'in_parallel': model.config.get('in_parallel') is true,
        'inputs': inputs_of(model),
        'indexes': config.get('indexes', []),
        'description': model.description,
        'column_descriptions': descriptions,
        'is_forced': should_full_refresh() is true,
    } %}

    {% if pre_hooks %}{{ run_hooks(pre_hooks) }}{% endif %}
    {% set _, outcome = adapter.execute(
        "set local timezone = 'UTC'; select wayfix._refill(" ~ literal(tojson(request)) ~ ")",
        auto_begin=true, fetch=true
    ) %}
    {% if post_hooks %}{{ run_hooks(post_hooks) }}{% endif %}
    {% do adapter.commit() %}
    {% do store_raw_result('main', message=outcome.rows[0][0], code='OK', rows_affected=0) %}
    {{ return({'relations': [this.incorporate(type=kind)]}) }}
{% endmacro %}

{% macro inputs_of(node) %}
    {% set inputs = [] %}
    {% for unique_id in node.depends_on.nodes | sort %}
        {% if unique_id in graph.sources %}
            {% set input = graph.sources[unique_id] %}
            {% set name, versioned_by = input.identifier, input.config.meta.get('versioned_by', 'loads') %}
        {% else %}
            {% set input = graph.nodes[unique_id] %}
            {% set name, versioned_by = input.alias, 'build' %}
            {% if input.config.materialized not in ('refilled_table', 'kept_view') %}
                {{ exceptions.raise_compiler_error(name ~ ' must be a refilled_table or a kept_view') }}
            {% endif %}
        {% endif %}
        {% do inputs.append({'relation': input.schema ~ '.' ~ name, 'versioned_by': versioned_by}) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}

{% macro plain_name(relation) %}
    {{ return(relation.schema ~ '.' ~ relation.identifier) }}
{% endmacro %}

{# In a model with refill_by='device', these hold for the devices being rebuilt, or for all devices of their subjects.
   Anywhere else, compiled SQL included, they are true. The aliased relation needs subject_id and device_id. #}
{% macro is_stale(alias) -%}
    true /* stale devices of {{ alias }} */
{%- endmacro %}

{% macro is_stale_subject(alias) -%}
    true /* stale subjects of {{ alias }} */
{%- endmacro %}

{# A model that an upgrade removed would otherwise count as outdated for ever. #}
{% macro forget_removed_models() %}
    {% if execute %}
        delete from wayfix.built_relations where relation not in (
            {%- for node in graph.nodes.values() if node.resource_type == 'model' %}
                '{{ node.schema }}.{{ node.alias }}'{{ ',' if not loop.last }}
            {%- endfor %}
        )
    {% endif %}
{% endmacro %}
