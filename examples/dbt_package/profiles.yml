# The standard libpq variables. For a workspace: eval "$(wayfix url --env)"
my_cases:
  target: workspace
  outputs:
    workspace:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: my_cases
      threads: 2
