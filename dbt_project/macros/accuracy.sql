{% macro logbook_factors() %}
    {{ return(['environment', 'transport', 'weather', 'traffic']) }}
{% endmacro %}

{# Repeats a row as (factor, level) for `all` and for each logbook column that it has a value in. #}
{% macro by_factor(alias) %}
    (
        select * from (
            values ('all', 'all')
            {%- for factor in logbook_factors() %}, ('{{ factor }}', {{ alias }}.{{ factor }}){% endfor %}
        ) as levels (factor, level)
        where level is not null
    )
{% endmacro %}

{# The statistics of each group, from relations called `summaries` and `intervals`. #}
{% macro accuracy_statistics() %}
    summaries.n_fixes,
    summaries.hit_rate,
    intervals.hit_rate_low,
    intervals.hit_rate_high,
    summaries.median_accuracy_m,
    summaries.rms_accuracy_m,
    summaries.p68_accuracy_m,
    summaries.p95_accuracy_m,
    summaries.median_error_m,
    summaries.rms_error_m,
    summaries.p68_error_m,
    summaries.p95_error_m,
    summaries.radius_factor_68,
    summaries.radius_factor_95,
    summaries.n_with_radius,
    summaries.n_hits,
    intervals.resampled_unit,
    intervals.n_resampled_units
{% endmacro %}

{# Why a fix is not compared with any ground truth, or NULL. #}
{% macro why_unfit(kind, is_usable) -%}
    case when {{ kind }} = 'path' then 'path_point' when not {{ is_usable }} then 'flagged' end
{%- endmacro %}
