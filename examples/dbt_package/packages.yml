packages:
  # The models of the installed wayfix, which match its functions. `wayfix url --env` sets the variable.
  - local: "{{ env_var('WAYFIX_DBT_PROJECT') }}"
