rule_files: [rules.yml]
evaluation_interval: 15s
tests:
  - name: a worker that dies or keeps crashing, beside one that is well and one that restarts once
    interval: 15s
    input_series:
      - {series: 'up{job="rdmo", instance="dead"}', values: 1x8 0x16}
      - {series: 'up{job="rdmo", instance="crashing"}', values: 1x8 0 0 0 1 0 0 0 1 0 0 0 1 0 0 0 1}
      - {series: 'up{job="rdmo", instance="well"}', values: 1x24}
      - {series: 'up{job="rdmo", instance="restarted"}', values: 1x15 0 0 1x8}
      - {series: 'up{job="other", instance="stranger"}', values: 0x24}
    alert_rule_test:
      - {eval_time: 2m, alertname: RdmoDown}
      - eval_time: 5m
        alertname: RdmoDown
        exp_alerts:
          - exp_labels: {job: rdmo, instance: dead}
          - exp_labels: {job: rdmo, instance: crashing}

  - name: a pod that service discovery no longer lists
    interval: 15s
    input_series:
      - {series: 'up{job="rdmo", instance="gone"}', values: 1x8 stale}
    alert_rule_test:
      - {eval_time: 2m, alertname: RdmoDown}
      - {eval_time: 4m, alertname: RdmoDown, exp_alerts: [{exp_labels: {job: rdmo}}]}

  - name: a target with every trouble, beside one that is only paused
    interval: 1m
    input_series:
      - {series: 'rdmo_target_halted{target="bad"}', values: 0x10}
      - {series: 'rdmo_target_halted{target="held"}', values: 1x10}
      - {series: 'rdmo_target_halted{target="paused"}', values: 0x10}
      - {series: 'rdmo_endpoints_halted{target="bad"}', values: 1x10}
      - {series: 'rdmo_backlog_unpaused_age_seconds{target="bad"}', values: 0+60x10}
      - {series: 'rdmo_backlog_unpaused_age_seconds{target="paused"}', values: 0x10}
      - {series: 'rdmo_backlog_age_seconds{target="paused"}', values: 0+60x10}
      - {series: 'rdmo_endpoints_paused{target="bad"}', values: 1x10}
      - {series: 'rdmo_requests_refused_total{target="bad"}', values: 0+1x10}
      - {series: 'rdmo_requests_refused_total{target="paused"}', values: 7x10}
      - {series: 'rdmo_stall_seconds_total{target="bad", cause="ring"}', values: 0+60x10}
      - {series: 'rdmo_stall_seconds_total{target="bad", cause="fence"}', values: 0+60x10}
      - {series: 'rdmo_disk_free_bytes{instance="full"}', values: 5x10}
      - {series: 'rdmo_disk_size_bytes{instance="full"}', values: 100x10}
      - {series: 'rdmo_disk_free_bytes{instance="roomy"}', values: 50x10}
      - {series: 'rdmo_disk_size_bytes{instance="roomy"}', values: 100x10}
    alert_rule_test:
      - {eval_time: 8m, alertname: RdmoHalted, exp_alerts: [{exp_labels: {target: bad}}, {exp_labels: {target: held}}]}
      - {eval_time: 8m, alertname: RdmoBehind, exp_alerts: [{exp_labels: {target: bad}}]}
      - {eval_time: 8m, alertname: RdmoRefusing, exp_alerts: [{exp_labels: {target: bad}}]}
      - {eval_time: 8m, alertname: RdmoRingFull, exp_alerts: [{exp_labels: {target: bad, cause: ring}}]}
      - {eval_time: 8m, alertname: RdmoDiskLow, exp_alerts: [{exp_labels: {instance: full}}]}
