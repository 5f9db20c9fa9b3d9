{{ hit_rates_resampled(ref('fix_errors'), 'configuration') }}
