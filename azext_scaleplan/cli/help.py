"""Help for the group and its commands. The tests run every example."""

from knack.help_files import helps

helps["containerapp scale-plan"] = """
type: group
short-summary: Explain what scale rules will do, and propose better ones.
long-summary: These commands only read. With --file, or with flags alone, they need no login.
"""

helps["containerapp scale-plan explain"] = """
type: command
short-summary: Explain an app's or job's scale settings in plain words.
long-summary: >
  Shows the limits, each rule, the replicas that each reading gives, what wakes and stops the app,
  and how long it takes to reach its maximum.
examples:
  - name: Explain a live app.
    text: az containerapp scale-plan explain -n worker
  - name: Find out why it is at its present count.
    text: az containerapp scale-plan explain -n worker -g shop --live
  - name: Explain an event-driven job.
    text: az containerapp scale-plan explain -n importer -g shop
  - name: List the replicas for each queue depth, from the saved output of `az containerapp show`.
    text: az containerapp scale-plan explain --file worker.yaml -o table
  - name: Explain a rule that is not deployed yet.
    text: >-
      az containerapp scale-plan explain --scale-rule-type azure-servicebus --target 20
      --max-replicas 50
"""

helps["containerapp scale-plan what-if"] = """
type: command
short-summary: Show the replicas, waits and cost that a load produces.
long-summary: >
  With the time that a message takes, it simulates each one, tests the targets and quotas, and
  exits with 4 on a miss. Without it, the reading is held and only replicas are given. The Try a
  Change flags deploy nothing; the result says how to apply them. docs/commands.md has more flags.
examples:
  - name: Replay the last day of an app, with its worker measured by Azure.
    text: az containerapp scale-plan what-if -n worker --history 1d
  - name: See what 600 queued messages do.
    text: az containerapp scale-plan what-if -n worker -g shop --queue-depth 600
  - name: Test a wait target on recorded arrivals, and write a report.
    text: >-
      az containerapp scale-plan what-if --file worker.yaml --load orders.csv --concurrency 4
      --processing-time 10s --max-wait 2m --report plan.html
  - name: Start from the backlog, replicas and arrivals that the app has now.
    text: >-
      az containerapp scale-plan what-if -n worker -g shop --live --concurrency 4
      --processing-time 10s
  - name: Try a lower target and a higher maximum on a bigger backlog.
    text: >-
      az containerapp scale-plan what-if --file worker.yaml --queue-depth 12k --target 10
      --max-replicas 100
  - name: Give an HTTP rule and a cpu rule a reading each.
    text: >-
      az containerapp scale-plan what-if --file api.yaml --request-rate 400/s --metric
      cpu=85 --current-replicas 4
"""

helps["containerapp scale-plan propose"] = """
type: command
short-summary: Propose cheaper scale settings that are safe to apply.
long-summary: >
  For a running app it measures the last week, and keeps the waits as they are unless you give a
  target. It prints the command that applies the settings, and changes nothing itself. The Try a
  Change flags pin a setting. It exits with 4 if the targets cannot be met within the quotas.
  docs/commands.md has more flags.
examples:
  - name: Cut the bill of a running app, with waits no worse than today's.
    text: az containerapp scale-plan propose -n worker
  - name: Keep a worker under a model's token quota.
    text: >-
      az containerapp scale-plan propose --file worker.yaml --concurrency 4 --processing-time
      10s --tokens-per-minute 900k --tokens-per-message 1500
  - name: Meet every load of a scenario, and print the scale block for Bicep.
    text: >-
      az containerapp scale-plan propose --file worker.yaml --scenario scenario.yaml --emit bicep
  - name: Size for a morning burst, and print only the command that applies it.
    text: >-
      az containerapp scale-plan propose -n worker -g shop --concurrency 4 --processing-time
      10s --burst 12k@07:00 --drain-within 10m --query apply.command -o tsv
"""

helps["containerapp scale-plan review"] = """
type: command
short-summary: Review many apps at once, for savings and against the quotas that they share.
long-summary: >
  For running apps it measures each, and lists what each could save. With --file and --scenario it
  is a gate that needs no login. It exits with 4 if settings are broken, miss a target or can
  overrun a shared quota.
examples:
  - name: See what each app and job of a resource group could save.
    text: az containerapp scale-plan review -g shop
  - name: Review the subscription, and write each proposal and its command to a page.
    text: az containerapp scale-plan review --all --report review.html
  - name: Gate a pull request, and write what it changes as a comment.
    text: >-
      az containerapp scale-plan review --file estate --scenario estate.yaml --baseline
      main/estate --report comment.md
"""
