{% macro matching_settings() %}
    {{ return({
        'assumed_speed_kmh': (50, 'Speed of cars on a road with neither a speed nor a class, in km/h.'),
        'fast_road_kmh': (55, 'In a map without node ids, a one-way road this fast, in km/h, cannot be joined or left at a sharp angle without losing time.'),
        'sharp_turn_s': (15, 'Seconds that such a turn costs. It also keeps routes off bridges that a file shows as crossroads.'),
        'min_route_confidence': (0.5, 'Least confidence, from 0 to 1, of a piece of route that counts for speeds and habits.'),
        'speed_prior_s': (30, 'Seconds of driving on a road that weigh as much as its fallback speed.'),
        'min_trips_for_habits': (3, 'Fewest matched trips of a device for its routes to be compared with planned ones.'),
        'max_compared_trips': (100, 'Most trips that are compared with planned routes. The latest of each device go first.'),
    }) }}
{% endmacro %}
