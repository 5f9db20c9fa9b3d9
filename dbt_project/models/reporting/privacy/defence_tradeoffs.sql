{{ config(shows='groups') }}

select * from {{ ref('privacy_tradeoffs') }}
