# For `promtool test rules`.
rule_files:
  - ../../infra/fissura_stack/monitoring/rules.yml
evaluation_interval: 1m

tests:
  - name: an alert outlasts an outage, and ends only when Fissura says so
    interval: 1m
    input_series:
      - series: fissura_alert{job="fissura",instance="a",structure="B",crack="c",kind="over_limit",severity="critical"}
        values: _ 1 1 stale _x60 1 stale
      - series: up{job="fissura",instance="a"}
        values: 1 1 1 0x60 1 1 1
    promql_expr_test:
      - expr: count(ALERTS) or vector(0)
        eval_time: 0m
        exp_samples: [{labels: "{}", value: 0}]
      - expr: ALERTS
        eval_time: 2m
        exp_samples:
          - &over_limit
            labels: ALERTS{alertname="CrackOverLimit",alertstate="firing",structure="B",crack="c",kind="over_limit",severity="critical"}
            value: 1
      - expr: ALERTS
        eval_time: 60m
        exp_samples:
          - *over_limit
          - labels: ALERTS{alertname="FissuraDown",alertstate="firing",severity="critical"}
            value: 1
      - expr: count(ALERTS) or vector(0)
        eval_time: 66m
        exp_samples: [{labels: "{}", value: 0}]

  - name: each kind has its rule
    interval: 1m
    input_series:
      - {series: 'fissura_alert{kind="growing"}', values: 1 1}
      - {series: 'fissura_alert{kind="no_data"}', values: 1 1}
      - {series: 'fissura_alert{kind="step"}', values: 1 1}
      - {series: 'fissura_alert{kind="over_warning"}', values: 1 1}
      - {series: 'fissura_alert{kind="sensor_fault"}', values: 1 1}
      - {series: 'fissura_alert{kind="closing"}', values: 1 1}
      - {series: 'up{job="fissura"}', values: 1 1}
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS)
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="CrackGrowing",kind="growing"}', value: 1}
          - {labels: '{alertname="CrackSensorSilent",kind="no_data"}', value: 1}
          - {labels: '{alertname="CrackStepped",kind="step"}', value: 1}
          - {labels: '{alertname="CrackOverWarning",kind="over_warning"}', value: 1}
          - {labels: '{alertname="CrackSensorFault",kind="sensor_fault"}', value: 1}
          - {labels: '{alertname="CrackClosing",kind="closing"}', value: 1}
