# Fissura decides each alert and exports it as fissura_alert. The first group passes it on.
# The second half of a rule keeps a firing alert firing while Fissura cannot be scraped:
# silence must never clear one. The scrape job must be called "fissura".
groups:
  - name: cracks
    rules:
      - alert: CrackOverLimit
        expr: |
          max without (instance, job, state) (fissura_alert{kind="over_limit"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackOverLimit",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is over its width limit"
          action: Have an engineer inspect the crack and confirm its width with a hand gauge.
          runbook: docs/runbook.md#crackoverlimit

      - alert: CrackForecastOverLimit
        expr: |
          max without (instance, job, state) (fissura_alert{kind="forecast"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackForecastOverLimit",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is forecast to reach its limit"
          action: Plan an inspection or a repair before the earliest date of the forecast.
          runbook: docs/runbook.md#crackforecastoverlimit

      - alert: CrackGrowing
        expr: |
          max without (instance, job, state) (fissura_alert{kind="growing"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackGrowing",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is growing"
          action: Review its chart, and plan an inspection before it reaches its limit.
          runbook: docs/runbook.md#crackgrowing

      - alert: CrackStepped
        expr: |
          max without (instance, job, state) (fissura_alert{kind="step"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackStepped",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has stepped suddenly"
          action: Find out whether the gauge was touched. Log a re-zero, or confirm the step and inspect.
          runbook: docs/runbook.md#crackstepped

      - alert: CrackOverWarning
        expr: |
          max without (instance, job, state) (fissura_alert{kind="over_warning"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackOverWarning",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is over its warning width"
          action: Confirm the width at the next inspection, and consider sealing the crack.
          runbook: docs/runbook.md#crackoverwarning

      - alert: DamageFound
        expr: |
          max without (instance, job, state) (fissura_alert{kind="damage_found"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="DamageFound",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "A tap or photo shows new damage on {{ $labels.structure }} {{ $labels.crack }}"
          action: Look at the photo or listen to the taps, and confirm or correct the finding.
          runbook: docs/runbook.md#damagefound

      - alert: CrackSensorFault
        expr: |
          max without (instance, job, state) (fissura_alert{kind="sensor_fault"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackSensorFault",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has a faulty sensor"
          action: Check the gauge, its thermistor and their cables. The crack is poorly watched until then.
          runbook: docs/runbook.md#cracksensorfault

      - alert: CrackSensorSilent
        expr: |
          max without (instance, job, state) (fissura_alert{kind="no_data"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackSensorSilent",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has no recent readings"
          action: Check the gauge, its logger and the consumer. The crack is unwatched until then.
          runbook: docs/runbook.md#cracksensorsilent

      - alert: CrackClosing
        expr: |
          max without (instance, job, state) (fissura_alert{kind="closing"} == 1)
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackClosing",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is closing"
          action: Review its chart. Something else may be moving, such as a bearing or a footing.
          runbook: docs/runbook.md#crackclosing

  - name: fissura
    rules:
      - alert: FissuraDown
        expr: absent(up{job="fissura"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Fissura cannot be scraped, so no new alert can be raised"
          action: Start `fissura up` again.
          runbook: docs/runbook.md#fissuradown

      - alert: FissuraConsumerDown
        expr: |
          max by (consumer) (fissura_consumer_up == 0)
          or (
            max without (alertname, alertstate, severity) (ALERTS{alertname="FissuraConsumerDown",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        for: 1m
        keep_firing_for: 15m  # It mutes the silent gauges while their readings are caught up.
        labels:
          severity: critical
        annotations:
          summary: "Consumer {{ $labels.consumer }} has died or was stopped"
          action: Start `fissura stream run` again. It goes on where it left off.
          runbook: docs/runbook.md#fissuraconsumerdown

      - alert: FissuraConsumerStalled
        expr: |
          max by (consumer) (fissura_consumer_stalled == 1)
          or (
            max without (alertname, alertstate, severity) (ALERTS{alertname="FissuraConsumerStalled",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        for: 5m
        keep_firing_for: 15m
        labels:
          severity: critical
        annotations:
          summary: "Consumer {{ $labels.consumer }} is waiting for a broker, the store or a model"
          action: Read its log, and mend what it names. It then goes on by itself.
          runbook: docs/runbook.md#fissuraconsumerstalled

      - alert: FissuraStreamBehind
        expr: |
          sum by (topic) (fissura_stream_lag_messages)
            > 1000 + 60 * sum by (topic) (rate(fissura_stream_consumed_total[5m]))
          or (
            max without (alertname, alertstate, severity) (ALERTS{alertname="FissuraStreamBehind",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Topic {{ $labels.topic }} is more than a minute's work behind"
          action: Start another consumer, unless a backlog is known to be loading.
          runbook: docs/runbook.md#fissurastreambehind

      - alert: FissuraMessagesLost
        expr: |
          max by (topic) (time() - fissura_last_reject_timestamp_seconds{kind="lost"} < 86400)
          or (
            max without (alertname, alertstate, severity) (ALERTS{alertname="FissuraMessagesLost",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        labels:
          severity: critical
        annotations:
          summary: "Kafka dropped messages of {{ $labels.topic }} before they were read"
          action: Find the gap in the rejects table, and import the loggers' own files for that time.
          runbook: docs/runbook.md#fissuramessageslost

      - alert: FissuraMessagesRejected
        expr: |
          max by (topic) (time() - fissura_last_reject_timestamp_seconds{kind!="lost"} < 86400)
          or (
            max without (alertname, alertstate, severity) (ALERTS{alertname="FissuraMessagesRejected",alertstate="firing"})
            unless on () up{job="fissura"} == 1
          )
        labels:
          severity: warning
        annotations:
          summary: "Messages of {{ $labels.topic }} cannot be read"
          action: Fix the cause that the rejects table gives, then run `fissura stream retry`.
          runbook: docs/runbook.md#fissuramessagesrejected
