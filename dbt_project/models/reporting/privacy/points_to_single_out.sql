{{ config(shows='groups') }}

select * from {{ ref('unicity') }}
