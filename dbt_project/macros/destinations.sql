{# Joins each backtest to its rows of the scores: all, and new or known. #}
{% macro by_novelty(alias) -%}
    cross join lateral (
        values ('all'), (case when {{ alias }}.is_new then 'new' else 'known' end)
    ) as kinds (destinations)
{%- endmacro %}

{% macro ranking_scores() -%}
    avg(coalesce(true_rank = 1, false)::integer)::float8 as top_1,
    avg(coalesce(true_rank <= 5, false)::integer)::float8 as top_5,
    avg(probability::numeric)::float8 as mean_probability
{%- endmacro %}
