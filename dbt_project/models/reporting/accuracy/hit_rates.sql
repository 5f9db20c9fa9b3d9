{{ config(shows='open') }}

select * from {{ ref('int_hit_rates_listed') }}
