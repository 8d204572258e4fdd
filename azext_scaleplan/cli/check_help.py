"""Help for `check`. The tests run every example."""

from knack.help_files import helps

helps["containerapp scale-plan check"] = """
type: command
short-summary: Find broken scale rules, in files before they are deployed or in live apps.
long-summary: >
  Reads ARM templates, Bicep, Terraform, scripts, KEDA manifests and the YAML or JSON of az. It
  exits with 4 if there is a finding as bad as --fail-on, or with 1 or 3 for unread input.
examples:
  - name: Check every app and job that a folder deploys, and write a report for code scanning.
    text: az containerapp scale-plan check --file infra --report scale.sarif
  - name: Check a template with the parameters of one environment, and fail on warnings too.
    text: >-
      az containerapp scale-plan check --file infra/main.json --parameters maxReplicas=30
      --fail-on warning
  - name: List the findings of a resource group, but for one that is accepted.
    text: >-
      az containerapp scale-plan check -g shop --ignore prefer-managed-identity:worker -o table
  - name: Check the whole subscription.
    text: az containerapp scale-plan check --all
  - name: Also read what the apps of a group and their queues are doing now.
    text: az containerapp scale-plan check -g shop --live
  - name: See what deploying a file would drop or reset.
    text: az containerapp scale-plan check --file worker.yaml --against-live
"""
