{% macro destinations_settings() %}
    {{ return({
        'backtest_min_length_m': (1000, 'Shortest trip, in metres of path, whose destination is backtested (Krumm).'),
        'backtest_min_fixes': (10, 'Fewest fixes of a trip whose destination is backtested (Krumm).'),
        'backtest_each_term': (false, 'Whether Predestination is also backtested without each of its terms in turn.'),
        'markov_orders': ([1, 2], 'Orders of the Markov chains that next places are backtested with.'),
    }) }}
{% endmacro %}
