# The apps of estate/, which share one model deployment. Keys are the long names of flags.
version: 2
max-wait: 2m
quotas:
  gpt: {tokens-per-minute: 1.5M}
apps:
  summarize:
    quota: gpt
    tokens-per-message: 2500
    concurrency: 8
    processing-time: 10s
    load: orders.csv
  classify:
    quota: gpt
    tokens-per-message: 600
    concurrency: 4
    processing-time: 2s
    burst: 2k@09:00
    drain-within: 30m
