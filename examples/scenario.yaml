# A day of worker.yaml, which calls a model for each message. Keys are the long names of flags.
version: 1
processing-time: 10s
concurrency: 4
tokens-per-minute: 900k
tokens-per-message: 1500
loads:
  - name: trickle
    arrival-rate: 6/min
    duration: 8h
    max-wait: 2m
  - name: morning
    burst: 12k@07:00
    drain-within: 30m
