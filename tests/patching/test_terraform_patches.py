"""Patches to Terraform source, and to what feeds it."""

CRON = {"rule": "warm", "rule_type": "cron", "metadata": {"desiredReplicas": "3"}}
WORKER = """
    resource "azurerm_container_app" "worker" {
      name = "worker"
      template {
        min_replicas = 0
        max_replicas = var.most # for now

        custom_scale_rule {
          name             = "orders"
          custom_rule_type = "azure-servicebus"
          metadata = {
            queueName    = "orders"
            messageCount = 5
          }
        }
      }
    }
    variable "most" {
      default = 10
      validation {
        condition     = var.most <= 30
        error_message = "Too many."
      }
    }
    """


def test_literals_defaults_and_new_keys(repository):
    repository.write("main.tf", WORKER)
    assert repository.applied(".", low=1, high=20, cooldown=60, target=8, activation=2) == (
        "main.tf\n"
        "-    min_replicas = 0\n"
        "+    min_replicas = 1\n"
        "+\n+    cooldown_period_in_seconds = 60\n"
        "-        messageCount = 5\n"
        "+        messageCount = 8\n"
        '+\n+        activationMessageCount = "2"\n'
        "-  default = 10\n"
        "+  default = 20\n"
    )


def test_a_new_rule_is_a_block(repository):
    repository.write("main.tf", WORKER)
    assert repository.applied("main.tf", **CRON) == (
        "main.tf\n+\n+    custom_scale_rule {\n"
        '+      name             = "warm"\n+      custom_rule_type = "cron"\n'
        '+      metadata = {\n+        desiredReplicas = "3"\n+      }\n+    }\n'
    )


def test_what_terraform_would_refuse(repository):
    repository.write("main.tf", WORKER)
    assert "the limits of most forbid" in repository.refusal(".", high=31)
    assert "refuses more than 300" in repository.refusal(".", high=301)
    assert "refuses a cooldown of 0" in repository.refusal(".", cooldown=0)


def test_the_line_of_a_variable_file(repository):
    repository.write("main.tf", WORKER)
    repository.write("terraform.tfvars", "most = 4\n")
    assert repository.applied(".", high=5) == "terraform.tfvars\n-most = 4\n+most = 5\n"
    repository.write("a.auto.tfvars.json", '{"most": 6}')
    assert repository.applied(".", high=7) == 'a.auto.tfvars.json\n-{"most": 6}\n+{"most": 7}\n'


def test_each_environment_has_its_own_values(repository):
    repository.write("main.tf", WORKER)
    repository.write("env/dev.tfvars", "most = 2\n")
    repository.write("env/prod.tfvars", "# The defaults do.\n")
    prod = ["env/prod.tfvars"]
    assert repository.applied(".", parameters=prod, high=20) == "env/prod.tfvars\n+most = 20\n"
    assert repository.refusal(".", parameters=prod, low=1) == (
        "main.tf, line 4: worker is not patched: minReplicas cannot be set, as that would change "
        "worker with env/dev.tfvars too."
    )


def test_a_value_that_goes_to_a_module_that_is_not_here_stays(repository):
    call = (
        'module "api" {\n source = "Azure/avm-res-app-containerapp/azurerm"\n max = var.most\n}\n'
    )
    repository.write("main.tf", WORKER + call)
    assert "another resource uses that value" in repository.refusal(".", high=5)


def test_a_sensitive_variable_is_not_quoted(repository):
    repository.write("main.tf", WORKER + 'variable "phrase" {\n sensitive = true\n}\n')
    repository.write("terraform.tfvars", 'most = 4\nphrase = "horse"\n')
    assert "may hold a credential" in repository.refusal(".", high=5)


MODULE = """
    variable "name" {}
    variable "scale" {
      type = object({
        min = optional(number, 0)
        max = optional(number, 10)
      })
      default = {}
    }
    variable "rules" {
      default = []
    }
    resource "azurerm_container_app" "this" {
      name = var.name
      template {
        min_replicas = var.scale.min
        max_replicas = var.scale.max
        dynamic "custom_scale_rule" {
          for_each = var.rules
          content {
            name             = custom_scale_rule.value.name
            custom_rule_type = custom_scale_rule.value.kind
            metadata         = custom_scale_rule.value.settings
          }
        }
      }
    }
    """
CALLS = """
    module "api" {
      source = "./app"
      name   = "api"
    }
    module "worker" {
      source = "./app"
      name   = "worker"
      scale  = { max = 5 }
      rules = [
        {
          name     = "orders"
          kind     = "azure-servicebus"
          settings = { messageCount = "5" }
        }
      ]
    }
    """


def test_the_arguments_of_a_module_call(repository):
    repository.write("app/main.tf", MODULE)
    repository.write("main.tf", CALLS)
    assert repository.applied(".", "worker", low=1, high=6, target=8) == (
        "main.tf\n-  scale  = { max = 5 }\n+  scale  = { max = 6, min = 1 }\n"
        '-      settings = { messageCount = "5" }\n+      settings = { messageCount = "8" }\n'
    )
    assert repository.applied(".", "api", high=6) == "main.tf\n+  scale = {\n+    max = 6\n+  }\n"
    assert "would change worker too" in repository.refusal(".", "api", cooldown=60)


def test_a_call_repeats_the_rest_of_a_shared_default(repository):
    repository.write(
        "app/main.tf", MODULE.replace("default = {}", "default = { min = 2, max = 4 }")
    )
    call = 'module "{0}" {{\n  source = "./app"\n  name   = "{0}"\n}}\n'
    repository.write("main.tf", call.format("api") + call.format("worker"))
    assert repository.applied(".", "api", high=6) == (
        "main.tf\n+  scale = {\n+    min = 2\n+    max = 6\n+  }\n"
    )


def test_a_new_rule_takes_the_shape_that_a_dynamic_block_reads(repository):
    repository.write("app/main.tf", MODULE)
    repository.write("main.tf", CALLS)
    assert repository.applied(".", "worker", **CRON) == (
        'main.tf\n+    },\n+    {\n+      name = "warm"\n+      kind = "cron"\n'
        '+      settings = {\n+        desiredReplicas = "3"\n+      }\n'
    )


def test_a_module_that_another_root_calls_stays(repository):
    repository.write("app/main.tf", MODULE)
    for root in ("dev", "prod"):
        repository.write(
            f"{root}/main.tf", 'module "api" {\n source = "../app"\n name = "api"\n}\n'
        )
    assert "cooldownPeriod cannot be set" in repository.refusal("prod", cooldown=60)


def test_one_entry_of_a_for_each(repository):
    repository.write(
        "main.tf",
        """
        locals {
          apps = yamldecode(file("${path.module}/apps.yaml"))
        }
        resource "azurerm_container_app" "this" {
          for_each = local.apps
          name     = each.key
          template {
            min_replicas = lookup(each.value, "least", 0)
            max_replicas = each.value.most
          }
        }
        """,
    )
    repository.write("apps.yaml", "api:\n  most: 4\nworker:\n  most: 4\n")
    repository.applied(".", "worker", low=1, high=9)
    patched = (repository.folder / "apps.yaml").read_text()
    assert patched == "api:\n  most: 4\nworker:\n  most: 9\n  least: 1\n"


def test_the_body_of_an_azapi_resource(repository):
    repository.write(
        "main.tf",
        """
        resource "azapi_resource" "api" {
          type = "Microsoft.App/containerApps@2025-07-01"
          name = "api"
          body = jsonencode({
            properties = {
              template = {
                scale = {
                  maxReplicas = 4
                }
              }
            }
          })
        }
        """,
    )
    assert repository.applied(".", low=1, high=9) == (
        "main.tf\n-          maxReplicas = 4\n+          maxReplicas = 9\n"
        "+          minReplicas = 1\n"
    )


def test_a_job_with_no_scale_block(repository):
    repository.write(
        "main.tf",
        """
        resource "azurerm_container_app_job" "batch" {
          name = "batch"
          event_trigger_config {}
        }
        """,
    )
    assert repository.applied(".", high=9) == (
        "main.tf\n-  event_trigger_config {}\n+  event_trigger_config {\n+    scale {\n"
        "+      max_executions = 9\n+    }\n+  }\n"
    )
