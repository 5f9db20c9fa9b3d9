{{ config(versioned_by='content') }}

select
    case
        when exists (select 1 from {{ ref('calibration_fixes') }}) then 'too_little_calibration_data'
        else 'no_calibration_data'
    end as reason
