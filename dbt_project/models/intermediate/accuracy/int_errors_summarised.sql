{{ errors_summarised(ref('fix_errors'), 'configuration') }}
