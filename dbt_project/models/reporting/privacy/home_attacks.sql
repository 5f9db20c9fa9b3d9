{{ config(shows='groups') }}

select * from {{ ref('home_finder_scores') }}
