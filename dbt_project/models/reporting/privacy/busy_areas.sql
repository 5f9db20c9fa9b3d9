{{ config(shows='groups') }}

select * from {{ ref('int_areas_visited') }}
