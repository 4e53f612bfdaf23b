# Cases for `promtool test rules`. Each alert fires for one cluster or time and stays quiet for another.
rule_files: [../../config/prometheus/alerts.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'gpuledger_last_success_timestamp_seconds{instance="a"}', values: "0+0x340 stale"}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 26h, exp_samples: []}
      - expr: ALERTS{alertstate="firing"}
        eval_time: 30h
        exp_samples:
          - {labels: 'ALERTS{alertname="GpuledgerMetricsAbsent", alertstate="firing", severity="warning"}', value: 1}
    alert_rule_test:
      - alertname: GpuledgerNotRunning
        eval_time: 27h
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: No gpuledger run has completed for 1d 3h 0m 0s.
              action: Run gpuledger doctor, and read the journal or cron's mail.

  - interval: 5m
    input_series:
      - {series: gpuledger_last_success_timestamp_seconds, values: "36000"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="good"}', values: "32400"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="bad"}', values: "3600"}
      - {series: 'gpuledger_open_findings{cluster="good", severity="warning"}', values: "7"}
      - {series: 'gpuledger_open_findings{cluster="good", severity="error"}', values: "0"}
      - {series: 'gpuledger_open_findings{cluster="bad", severity="error"}', values: "2"}
      - {series: 'gpuledger_unexplained_seconds{cluster="good", tres="gres/gpu", column="idle", window="1d"}', values: "0"}
      - {series: 'gpuledger_unexplained_seconds{cluster="good", tres="gres/gpu", column="idle", window="30d"}', values: "9"}
      - {series: 'gpuledger_unexplained_seconds{cluster="bad", tres="gres/gpu", column="idle", window="1d"}', values: "1"}
      - {series: 'gpuledger_ledger_seconds{cluster="good", tres="gres/gpu", column="allocated", window="30d"}', values: "100"}
      - {series: 'gpuledger_sreport_seconds{cluster="good", tres="gres/gpu", column="allocated", window="30d"}', values: "96"}
      - {series: 'gpuledger_ledger_seconds{cluster="bad", tres="gres/gpu", column="allocated", window="30d"}', values: "100"}
      - {series: 'gpuledger_sreport_seconds{cluster="bad", tres="gres/gpu", column="allocated", window="30d"}', values: "75"}
    promql_expr_test:
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 0m
        exp_samples:
          - {labels: '{alertname="GpuledgerRollupBehind", cluster="bad"}', value: 1}
          - {labels: '{alertname="GpuledgerErrorFindings", cluster="bad"}', value: 1}
          - {labels: '{alertname="GpuledgerUnexplainedDifference", cluster="bad"}', value: 1}
          - {labels: '{alertname="GpuledgerSreportFarOff", cluster="bad"}', value: 1}

  # Targets with a label `cluster` of their own. Two differ in nothing else, and the third has honor_labels.
  - interval: 5m
    input_series:
      - {series: 'gpuledger_last_success_timestamp_seconds{cluster="east"}', values: "36000"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="east", exported_cluster="good"}', values: "32400"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="east", exported_cluster="bad"}', values: "3600"}
      - {series: 'gpuledger_last_success_timestamp_seconds{cluster="west"}', values: "7200"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="west", exported_cluster="early"}', values: "3600"}
      - {series: 'gpuledger_last_success_timestamp_seconds{cluster="north", job="honor"}', values: "36000"}
      - {series: 'gpuledger_rollup_timestamp_seconds{cluster="slow", job="honor"}', values: "7200"}
      - {series: 'gpuledger_open_findings{cluster="east", exported_cluster="bad", severity="error"}', values: "2"}
      - series: 'gpuledger_unexplained_seconds{cluster="east", exported_cluster="bad", tres="gres/gpu", column="idle", window="1d"}'
        values: "5"
      - series: 'gpuledger_ledger_seconds{cluster="east", exported_cluster="bad", tres="gres/gpu", column="allocated", window="30d"}'
        values: "100"
      - series: 'gpuledger_sreport_seconds{cluster="east", exported_cluster="bad", tres="gres/gpu", column="allocated", window="30d"}'
        values: "75"
    alert_rule_test:
      - alertname: GpuledgerRollupBehind
        eval_time: 0m
        exp_alerts:
          - exp_labels: {cluster: east, exported_cluster: bad, severity: warning}
            exp_annotations:
              summary: At the last run, slurmdbd's rollup of bad was 9h 0m 0s behind.
              action: Check that slurmdbd is running, and look for runaway jobs.
          - exp_labels: {cluster: slow, job: honor, severity: warning}
            exp_annotations:
              summary: At the last run, slurmdbd's rollup of slow was 8h 0m 0s behind.
              action: Check that slurmdbd is running, and look for runaway jobs.
      - alertname: GpuledgerErrorFindings
        eval_time: 0m
        exp_alerts:
          - exp_labels: {cluster: east, exported_cluster: bad, severity: critical}
            exp_annotations:
              summary: "Open errors on bad: 2."
              action: Run gpuledger findings, then repair or acknowledge each.
      - alertname: GpuledgerUnexplainedDifference
        eval_time: 0m
        exp_alerts:
          - exp_labels: {cluster: east, exported_cluster: bad, tres: gres/gpu, severity: warning}
            exp_annotations:
              summary: Nothing explains 5 seconds of gres/gpu in sreport on bad.
              action: Run gpuledger reconcile --period yesterday --by hour.
      - alertname: GpuledgerSreportFarOff
        eval_time: 0m
        exp_alerts:
          - exp_labels: {cluster: east, exported_cluster: bad, tres: gres/gpu, column: allocated, window: 30d, severity: info}
            exp_annotations:
              summary: sreport's GPU time on bad is off by 25% over 30 days.
              action: Run gpuledger reconcile for the causes before anyone quotes sreport.
