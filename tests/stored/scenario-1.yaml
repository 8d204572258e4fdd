# A scenario as the first release reads it. It is never edited.
version: 1
processing-time: 10s
processing-cv: 0
concurrency: 4
startup-time: 20s
counts-in-flight: true
ramp: documented
max-replicas: 30
cooldown-period: 2m
scale-rule-metadata: {messageCount: 8}
tokens-per-minute: 2M
tokens-per-message: 1500
loads:
  - name: trickle
    arrival-rate: 6/min
    duration: 1h
    max-wait: 2m
    percentile: 99
  - name: morning
    burst: [1.2k@7:00, 300@09:30]
    time-zone: Europe/Dublin
    drain-within: 30m
  - name: recorded
    load: saved-load-1-queue.json
    max-monthly-cost: 5000
