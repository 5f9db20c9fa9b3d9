{# Each threshold has one home, in macros/settings/<topic>.sql: name -> (default, meaning with unit and source). #}
{% macro all_settings() %}
    {% set settings = {} %}
    {% for topic in [
        accuracy_settings, errors_settings, mobility_settings, matching_settings, destinations_settings,
        positioning_settings, privacy_settings
    ] if topic is defined %}
        {% do settings.update(topic()) %}
    {% endfor %}
    {{ return(settings) }}
{% endmacro %}

{# The value in force, as an SQL literal. #}
{% macro setting(name) -%}
    {{ literal(var(name, all_settings()[name][0])) }}
{%- endmacro %}

{# A misspelt or senseless setting must not pass for the default. #}
{% macro check_settings() %}
    {% if execute and project_name == 'wayfix' %}
        {% set settings = all_settings() %}
        {% for name, value in (invocation_args_dict.vars or {}).items() if name != 'refit' %}
            {% if name not in settings %}
                {{ exceptions.raise_compiler_error('no setting is called ' ~ name ~ '. There are: ' ~ settings | join(', ')) }}
            {% elif settings[name][0] is number and not (value is number and value >= 0) %}
                {{ exceptions.raise_compiler_error(name ~ ' must be a number of 0 or more, not ' ~ value) }}
            {% endif %}
        {% endfor %}
    {% endif %}
{% endmacro %}
