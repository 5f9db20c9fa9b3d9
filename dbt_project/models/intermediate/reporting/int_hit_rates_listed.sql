{% set sources = [
    ('accuracy_by_configuration', "'all'", "'all'"),
    ('accuracy_by_condition', 'factor', 'level'),
    ('accuracy_by_method', "'method'", 'method'),
] %}

{% for mart, factor, level in sources %}
    select
        configuration,
        {{ factor }} as factor,  -- noqa: AL09
        {{ level }} as level,  -- noqa: AL09
        n_fixes,
        hit_rate,
        hit_rate_low,
        hit_rate_high,
        median_accuracy_m,
        median_error_m,
        p95_error_m,
        radius_factor_68
    from {{ ref(mart) }}
    {{ 'union all' if not loop.last }}
{% endfor %}
