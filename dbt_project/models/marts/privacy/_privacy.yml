models:
  - name: home_guesses
    description: One row per device and home finder, with where an attacker who has the track would look.
    data_tests:
      - grain: {arguments: {columns: [device_id, finder]}}
    columns:
      - &finder {name: finder, description: "last_destination, weighted_median, largest_cluster or best_time."}
      - {name: error_m, description: Metres from the subject's known home. NULL without one.}
      - {name: address, description: "The nearest loaded address, if one is within 250 m."}
      - {name: households, description: "Households there, or else the address points at that spot if there are several."}
      - {name: is_right_address, description: "Whether it is also the nearest to the known home. NULL if that has none within 250 m."}

  - name: home_finder_scores
    description: One row per home finder, scored on the devices whose subject has a known home.
    data_tests:
      - grain: {arguments: {columns: [finder]}, config: {tags: [thorough]}}
    columns: &scores
      - *finder
      - &n_subjects {name: n_subjects, description: Number of subjects.}
      - &n_devices {name: n_devices, description: Number of devices.}
      - &n_known {name: n_known_homes, description: Devices whose subject has a known home.}
      - {name: median_error_m, description: Median metres from the known home.}
      - {name: found_share, description: "Share of guesses within 100 m of it, from 0 to 1."}
      - &right {name: right_address_share, description: "Share whose nearest address is the home's. NULL without addresses."}
      - {name: median_households, description: Median households at the addresses that were right.}
      - {name: right_household_share, description: Chance of the right household when one is picked at the guessed address. An address without a count is one household.}

  - name: home_finder_agreement
    description: One row per pair of home finders. Where no home is known, agreement suggests that they have found it.
    data_tests:
      - grain: {arguments: {columns: [finder, other_finder]}, config: {tags: [thorough]}}
    columns:
      - *finder
      - {name: other_finder, description: The finder that it is compared with.}
      - *n_devices
      - {name: median_distance_m, description: Median metres between their guesses for a device.}
      - {name: agreeing_share, description: "Share of devices for which that is at most 100 m, from 0 to 1."}

  - name: device_unicity
    description: One row per device and number of known points. Empty with fewer than two subjects.
    data_tests:
      - grain: {arguments: {columns: [device_id, n_points]}, config: {tags: [thorough]}}
    columns:
      - &n_points {name: n_points, description: "Cells and time windows of the track that the attacker knows, from 1 to 10."}
      - &singled {name: singled_out_share, description: "Share of random draws of such points that fit no other subject, from 0 to 1."}

  - name: unicity
    description: One row per number of known points, over all devices.
    data_tests:
      - grain: {arguments: {columns: [n_points]}, config: {tags: [thorough]}}
    columns: &unicity [*n_points, *n_subjects, *n_devices, *singled]

  - name: privacy_tradeoffs
    description: >-
      One row per defence, strength and home finder: what the attack still finds, and what the data is still good for.
      Empty until `wayfix audit` has swept the present data, unless the workspace is small and has a known home.
    data_tests:
      - grain: {arguments: {columns: [defence, strength, finder]}, config: {tags: [thorough]}}
    columns: &tradeoffs
      - {name: defence, description: "none, gaussian_noise, laplace_noise, grid, cloak, coarser_time, k_anonymity or mix_zones."}
      - {name: strength, description: "Standard deviation, mean shift, spacing, radius, interval, k or number of zones. 0 for none."}
      - {name: unit, description: "m, s, subjects or zones."}
      - {name: finder, description: "A home finder, or any for whichever came nearest."}
      - {name: median_error_m, description: "Median metres from the known home or, without one, from last_destination on the unprotected track. NULL if half the devices have no fixes left."}
      - {name: found_share, description: "Share of devices whose home is found to within 100 m, from 0 to 1."}
      - *right
      - {name: singled_out_share, description: Share of devices that four points of their released track single out. NULL with one subject.}
      - {name: linked_share, description: Share of released fixes that are under their device's longest-lived pseudonym.}
      - {name: fixes_kept_share, description: Share of fixes that are released.}
      - {name: trip_length_error, description: Median relative error of a trip's length. A lost trip counts as 1.}
      - {name: flows_kept_share, description: Share of the trips between pairs of 1 km cells that the release still counts there.}
      - {name: places_kept_share, description: Share of places that still have a stay within 150 m.}
      - *n_subjects
      - *n_devices
      - *n_known

  # These are in models/reporting, and described here to share the columns.
  - name: defence_tradeoffs
    description: analytics.privacy_tradeoffs, if it covers enough subjects.
    data_tests:
      - grain: {arguments: {columns: [defence, strength, finder]}, config: {tags: [thorough]}}
    columns: *tradeoffs

  - name: home_attacks
    description: analytics.home_finder_scores, if it covers enough subjects.
    data_tests:
      - grain: {arguments: {columns: [finder]}, config: {tags: [thorough]}}
    columns: *scores

  - name: points_to_single_out
    description: analytics.unicity, if it covers enough subjects.
    data_tests:
      - grain: {arguments: {columns: [n_points]}, config: {tags: [thorough]}}
    columns: *unicity
