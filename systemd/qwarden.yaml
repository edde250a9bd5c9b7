# The configuration of qwardend: see qwarden.yaml(5). After a change:
#     systemctl reload qwarden && qwarden doctor
#
# As it stands, the daemon only observes. `qwarden history` shows what the limits below would have
# caught, and `qwarden stats` which limits are safe.

# admins: ["@hpc"]
# readers: ["@oncall"]

clusters:
  # History is kept under this name, so choose it before the first start.
  slurm:
    plugin: slurm
    poll: 30s
    # Set this once the scheduler lets the account qwarden cancel other users' jobs.
    privileged: false

# notify:
#   - webhook: https://chat.example.org/hooks/queue
#   - mail: smtp://localhost
#     from: hpc@example.org
#     domain: example.org

policies:
  - name: everyone
    max_doomed: 1h
    max_blocked: 1d
    action: report
