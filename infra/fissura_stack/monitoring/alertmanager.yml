# One notification for each structure. Nothing is sent until the receiver has a destination,
# such as email_configs or webhook_configs.
route:
  receiver: owner
  group_by: [structure]
  repeat_interval: 24h

receivers:
  - name: owner
