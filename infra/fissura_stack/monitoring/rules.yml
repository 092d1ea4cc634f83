# Fissura decides each alert and exports it as fissura_alert. These rules pass it on.
# The second half of each keeps a firing alert firing while Fissura cannot be scraped:
# silence must never clear one. The scrape job must be called "fissura".
groups:
  - name: fissura
    rules:
      - alert: CrackOverLimit
        expr: |
          max without (instance, job) (fissura_alert{kind="over_limit"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackOverLimit"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is over its width limit"
          action: Have an engineer inspect the crack and confirm its width with a hand gauge.

      - alert: CrackGrowing
        expr: |
          max without (instance, job) (fissura_alert{kind="growing"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackGrowing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is growing"
          action: Review its chart, and plan an inspection before it reaches its limit.

      - alert: CrackSensorSilent
        expr: |
          max without (instance, job) (fissura_alert{kind="no_data"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackSensorSilent"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has no recent readings"
          action: Check the gauge, its logger and the consumer. The crack is unwatched until then.

      - alert: CrackStepped
        expr: |
          max without (instance, job) (fissura_alert{kind="step"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackStepped"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has stepped suddenly"
          action: Find out whether the gauge was touched. Log a re-zero, or confirm the step and inspect.

      - alert: CrackOverWarning
        expr: |
          max without (instance, job) (fissura_alert{kind="over_warning"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackOverWarning"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is over its warning width"
          action: Confirm the width at the next inspection, and consider sealing the crack.

      - alert: CrackSensorFault
        expr: |
          max without (instance, job) (fissura_alert{kind="sensor_fault"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackSensorFault"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} has a faulty sensor"
          action: Check the gauge, its thermistor and their cables. The crack is poorly watched until then.

      - alert: CrackClosing
        expr: |
          max without (instance, job) (fissura_alert{kind="closing"})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="CrackClosing"})
            unless on () up{job="fissura"} == 1
          )
        annotations:
          summary: "Crack {{ $labels.crack }} of {{ $labels.structure }} is closing"
          action: Review its chart. Something else may be moving, such as a bearing or a footing.

      - alert: FissuraDown
        expr: absent(up{job="fissura"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Fissura cannot be scraped, so no new alert can be raised
          action: Start `fissura up` again.
