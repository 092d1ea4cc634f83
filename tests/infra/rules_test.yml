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
      - {series: 'fissura_alert{kind="forecast"}', values: 1 1}
      - {series: 'fissura_alert{kind="growing"}', values: 1 1}
      - {series: 'fissura_alert{kind="step"}', values: 1 1}
      - {series: 'fissura_alert{kind="over_warning"}', values: 1 1}
      - {series: 'fissura_alert{kind="damage_found"}', values: 1 1}
      - {series: 'fissura_alert{kind="sensor_fault"}', values: 1 1}
      - {series: 'fissura_alert{kind="no_data"}', values: 1 1}
      - {series: 'fissura_alert{kind="closing"}', values: 1 1}
      - {series: 'up{job="fissura"}', values: 1 1}
    promql_expr_test:
      - expr: count by (alertname, kind) (ALERTS)
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="CrackForecastOverLimit",kind="forecast"}', value: 1}
          - {labels: '{alertname="CrackGrowing",kind="growing"}', value: 1}
          - {labels: '{alertname="CrackStepped",kind="step"}', value: 1}
          - {labels: '{alertname="CrackOverWarning",kind="over_warning"}', value: 1}
          - {labels: '{alertname="DamageFound",kind="damage_found"}', value: 1}
          - {labels: '{alertname="CrackSensorFault",kind="sensor_fault"}', value: 1}
          - {labels: '{alertname="CrackSensorSilent",kind="no_data"}', value: 1}
          - {labels: '{alertname="CrackClosing",kind="closing"}', value: 1}

  - name: an acknowledged alert stops firing, and fires as a new one when it gets worse
    interval: 1m
    input_series:
      - {series: 'fissura_alert{kind="growing",state="open",notice="1"}', values: 1 1 stale}
      - {series: 'fissura_alert{kind="growing",state="acknowledged",notice="1"}', values: _ _ 0 0 stale}
      - {series: 'fissura_alert{kind="growing",state="open",notice="2"}', values: _x4 1 1}
      - {series: 'up{job="fissura"}', values: 1x6}
    promql_expr_test:
      - expr: count by (notice) (ALERTS)
        eval_time: 1m
        exp_samples: [{labels: '{notice="1"}', value: 1}]
      - {expr: ALERTS, eval_time: 3m, exp_samples: []}
      - expr: count by (notice) (ALERTS)
        eval_time: 5m
        exp_samples: [{labels: '{notice="2"}', value: 1}]

  - name: a dead consumer is an alert, and neither it nor a dead exporter resolves another
    interval: 1m
    input_series:
      - {series: 'fissura_alert{kind="over_limit"}', values: 1x10 stale}
      - {series: 'fissura_consumer_up{consumer="a"}', values: 1 1 0x8 stale}
      - {series: 'up{job="fissura"}', values: 1x10 0x30}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [&crack {labels: '{alertname="CrackOverLimit"}', value: 1}]
      - expr: *firing
        eval_time: 5m
        exp_samples: [*crack, &consumer {labels: '{alertname="FissuraConsumerDown"}', value: 1}]
      - expr: *firing
        eval_time: 40m
        exp_samples: [*crack, *consumer, {labels: '{alertname="FissuraDown"}', value: 1}]

  - name: a short outage and a busy stream are no alerts, and lasting ones are
    interval: 1m
    input_series:
      - {series: 'fissura_consumer_stalled{consumer="a"}', values: 1 1 0x20 1x30}
      - {series: 'fissura_stream_lag_messages{topic="t"}', values: 5000x22 50000x30}
      - {series: 'fissura_stream_consumed_total{topic="t"}', values: 0+10000x53}
      - {series: 'up{job="fissura"}', values: 1x53}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="FissuraConsumerStalled"}', value: 1}
          - {labels: '{alertname="FissuraStreamBehind"}', value: 1}

  - name: lost and rejected messages are alerts for a day
    interval: 1m
    input_series:
      - {series: 'fissura_last_reject_timestamp_seconds{topic="t",kind="lost"}', values: 0x1450}
      - {series: 'fissura_last_reject_timestamp_seconds{topic="t",kind="tap"}', values: 0x1450}
      - {series: 'up{job="fissura"}', values: 1x1450}
    promql_expr_test:
      - expr: *firing
        eval_time: 23h
        exp_samples:
          - {labels: '{alertname="FissuraMessagesLost"}', value: 1}
          - {labels: '{alertname="FissuraMessagesRejected"}', value: 1}
      - {expr: ALERTS, eval_time: 1445m, exp_samples: []}
