{{ config(versioned_by='content') }}

{% set training_data %}
    select
        md5(concat_ws(
            ' ', {{ episode_limits() }}, {{ setting('place_radius_m') }}, wayfix.code_version(),
            (select sum(hashtext(cells::text)) from {{ ref('int_cells_covered') }} as cells)
        )) as truth_fingerprint,
        coalesce(sum(n_trips + n_stays), 0)::bigint as n_rows
    from {{ ref('int_histories_packed') }}
    where not is_reference
{% endset %}

-- Fitting also reads {{ ref('int_cells_timed') }}.
{{ fitted_model('destination_model', training_data, 'select wayfix._fit_destination_model()') }}
