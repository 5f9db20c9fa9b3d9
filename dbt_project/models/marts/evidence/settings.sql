{% for name, (default, meaning) in all_settings().items() %}
    select
        '{{ name }}'::text as setting,
        ({{ setting(name) }})::text as value,
        ({{ literal(default) }})::text as default_value,
        {{ literal(meaning) }}::text as meaning
    {{ 'union all' if not loop.last }}
{% endfor %}
