# Nothing is sent until the receiver has a destination, such as email_configs or webhook_configs.
route:
  receiver: owner
  # One notification for each structure, and then only for what is new. Nobody is paged daily about
  # the same crack: an alert that is still unanswered comes again after five weeks.
  group_by: [structure]
  group_wait: 10s
  group_interval: 1m
  repeat_interval: 840h
  routes:
    - matchers: [alertname=~"Fissura.*"]
      group_by: [alertname]
      repeat_interval: 4h
    - matchers: [severity="info"]
      receiver: nobody

# When the stream stops, every gauge falls silent. One notification says why.
inhibit_rules:
  - source_matchers: [alertname=~"FissuraConsumerDown|FissuraConsumerStalled"]
    target_matchers: [alertname="CrackSensorSilent"]

receivers:
  - name: owner
    # An acknowledged alert also looks resolved from here, so leave send_resolved off:
    # webhook_configs:
    #   - url: http://127.0.0.1:5001/
    #     send_resolved: false
  - name: nobody
