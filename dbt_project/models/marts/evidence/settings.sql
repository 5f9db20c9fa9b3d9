select * from (
    values
    {% for name, (default, meaning) in all_settings().items() %}
        ('{{ name }}', ({{ setting(name) }})::text, ({{ literal(default) }})::text, {{ literal(meaning) }})
        {{- ',' if not loop.last }}
    {% endfor %}
) as settings (setting, value, default_value, meaning)
