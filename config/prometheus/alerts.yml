# Alerts on the file that `metrics_file` names. Add this file to rule_files in prometheus.yml.
# If the scrape target has a label `cluster` of its own, Prometheus renames gpuledger's to `exported_cluster`.
groups:
  - name: gpuledger
    rules:
      - alert: GpuledgerMetricsAbsent
        expr: absent(gpuledger_last_success_timestamp_seconds)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Prometheus sees no gpuledger metrics.
          action: Check that metrics_file is in the folder of node_exporter's textfile collector.

      - alert: GpuledgerNotRunning
        # A night, with two hours to spare for a 25-hour day and a slow run.
        expr: time() - gpuledger_last_success_timestamp_seconds > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: No gpuledger run has completed for {{ $value | humanizeDuration }}.
          action: Run gpuledger doctor, and read the journal or cron's mail.

      - alert: GpuledgerRollupBehind
        expr: >
          (gpuledger_last_success_timestamp_seconds
             - ignoring (exported_cluster) group_right gpuledger_rollup_timestamp_seconds{exported_cluster!=""}
           or max without (cluster) (gpuledger_last_success_timestamp_seconds)
             - ignoring (cluster) group_right gpuledger_rollup_timestamp_seconds{exported_cluster=""}) > 6 * 3600
        labels: {severity: warning}
        annotations:
          summary: >-
            At the last run, slurmdbd's rollup of {{ or $labels.exported_cluster $labels.cluster }}
            was {{ $value | humanizeDuration }} behind.
          action: Check that slurmdbd is running, and look for runaway jobs.

      - alert: GpuledgerErrorFindings
        expr: sum without (severity) (gpuledger_open_findings{severity="error"}) > 0
        labels: {severity: critical}
        annotations:
          summary: "Open errors on {{ or $labels.exported_cluster $labels.cluster }}: {{ $value }}."
          action: Run gpuledger findings, then repair or acknowledge each.

      - alert: GpuledgerUnexplainedDifference
        # The last day only: what is older stays open as a finding, where it can be acknowledged.
        expr: max without (column, window) (gpuledger_unexplained_seconds{window="1d"}) > 0
        labels: {severity: warning}
        annotations:
          summary: >-
            Nothing explains {{ $value }} seconds of {{ $labels.tres }} in sreport
            on {{ or $labels.exported_cluster $labels.cluster }}.
          action: Run gpuledger reconcile --period yesterday --by hour.

      - alert: GpuledgerSreportFarOff
        expr: >
          abs(gpuledger_sreport_seconds{tres="gres/gpu", column="allocated", window="30d"}
              / (gpuledger_ledger_seconds > 0) - 1) > 0.05
        labels: {severity: info}
        annotations:
          summary: >-
            sreport's GPU time on {{ or $labels.exported_cluster $labels.cluster }}
            is off by {{ $value | humanizePercentage }} over 30 days.
          action: Run gpuledger reconcile for the causes before anyone quotes sreport.
