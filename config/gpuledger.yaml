# gpuledger's configuration. Install it as /etc/gpuledger/gpuledger.yaml, then try `gpuledger doctor`.
# Relative paths start at this file's folder. The manual describes every key in docs/reference/configuration.md.

# slurmdbd's database. gpuledger only reads it, so SELECT is all that the user needs.
source:
  socket: /run/mysqld/mysqld.sock
  user: gpuledger
  password_file: /etc/gpuledger/password
  database: slurm_acct_db
  # Over the network, in place of the socket:
  # host: db.example.org
  # port: 3306
  # tls: true
  # tls_ca: /etc/ssl/certs/site-ca.pem

# Or take the connection from slurmdbd's own settings, or read a dump:
# source: {slurmdbd_conf: /etc/slurm/slurmdbd.conf}
# source: {dump: /backup/slurm_acct_db.sql.gz}

ledger: /var/lib/gpuledger/ledger.db

# The zone that slurmdbd runs in. The default is the system's.
# timezone: Europe/Berlin

# The clusters to read, as a name or a list. The default is every cluster in the database.
# cluster: dragon

# Which GPUs each node has. Without it, fewer GPU-seconds of multi-node jobs can be proved.
# An entry is a file with `scontrol show node`, sinfo or slurm.conf text, or a command to run on each run.
inventory:
  - command: scontrol
  # - /etc/slurm/slurm.conf
  # - {file: wyvern-nodes.txt, cluster: wyvern}
  # - {file: nodes-2025.txt, to: 2026-02-01}   # what the nodes had before that day

# Slurm's commands. No shell is involved. Without sreport_command, sreport's figures come from slurmdbd's tables.
# scontrol_command: /opt/slurm/bin/scontrol
# sreport_command: [ssh, head, sreport]
# command_timeout: 5m

# When a run exits with code 1, which means that a person should look.
# tolerance: 0          # unexplained GPU-seconds to let pass
# fail_on: error        # or warning, or notice
# runaway_after: 30d    # how long a job without a time limit may stay open

# Also keep the jobs without GPUs, for CPU-hours in reports and statements.
# cpu_jobs: true

# A MIG instance's share of its card, where the type's name does not tell it.
# mig_shares:
#   a100_half: 3/7

# Each run writes this file for node_exporter's textfile collector.
# metrics_file: /var/lib/prometheus/node-exporter/gpuledger.prom

# Statements for funders: see docs/guides/funder-reports.md.
# facility: Example Research Computing
# fiscal_start: 10-01
# pseudonym_key_file: /etc/gpuledger/pseudonym.key
# currency: USD
# awards:                             # or the name of a CSV file
#   - {id: NSF-2400001, funder: NSF, accounts: [science], from: 2026-01-01, last_day: 2026-12-31}
# rates:
#   - {type: a100, from: 2026-01-01, weight: 4.0, price: "1.20"}
# factors:
#   - {state: NODE_FAIL, factor: 0, reason: Hardware fault}
