"""A made-up Terraform repository of ordinary size, for timing `check`."""

APP_COUNT = 20
OTHER_MODULES = 18

APP_MODULE = """resource "azurerm_container_app" "this" {
  name                         = "ca-${var.name}"
  resource_group_name          = var.group
  container_app_environment_id = var.environment_id
  revision_mode                = "Single"
  identity {
    type = "SystemAssigned"
  }
  template {
    min_replicas = var.scale.min
    max_replicas = var.scale.max
    container {
      name   = var.name
      image  = "example.invalid/${var.name}:1"
      cpu    = 0.5
      memory = "1Gi"
      dynamic "env" {
        for_each = var.settings
        content {
          name  = env.key
          value = env.value
        }
      }
    }
    dynamic "custom_scale_rule" {
      for_each = var.scale.queues
      content {
        name             = custom_scale_rule.key
        custom_rule_type = "azure-servicebus"
        identity_id      = "System"
        metadata = {
          namespace    = "depot"
          queueName    = custom_scale_rule.key
          messageCount = tostring(custom_scale_rule.value)
        }
      }
    }
  }
}
"""
APP_VARIABLES = """variable "name" { type = string }
variable "group" { type = string }
variable "environment_id" { type = string }
variable "settings" { type = map(string) }
variable "scale" {
  type = object({ min = optional(number, 0), max = number, queues = map(number) })
}
"""
APP_CALL = """module "app%(number)d" {
  source         = "./modules/app"
  name           = "app%(number)d"
  group          = "shop-${var.stage}"
  environment_id = module.part0.id0
  settings       = merge(local.settings, { STORE = module.part%(part)d.id1 })
  scale          = { max = var.ceiling, queues = { "orders%(number)d" = 20 } }
}
"""
STORE = """resource "azurerm_storage_account" "store%(number)d" {
  name                     = replace("${var.setting%(number)d}-store", "-", "")
  resource_group_name      = "shop"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = var.setting%(number)d == "prod" ? "GRS" : "LRS"
  tags                     = merge({ owner = "platform" }, { number = %(number)d })
}
"""
VARIABLE = """variable "setting%(number)d" {
  description = "One of the many settings that a module of ordinary size takes from its caller."
  type        = string
  default     = "dev"
}
"""
OUTPUT = 'output "id%(number)d" { value = azurerm_storage_account.store%(number)d.id }\n'


def terraform_files():
    """Return a repository of 100 .tf files, with 20 apps and three environments."""

    def many(form):
        return "\n".join(form % {"number": number} for number in range(12))

    files = {
        "modules/app/main.tf": APP_MODULE,
        "modules/app/variables.tf": APP_VARIABLES,
        "variables.tf": 'variable "stage" {}\nvariable "ceiling" {}\n' + many(VARIABLE),
        "locals.tf": 'locals {\n  settings = { for n in range(15) : "S${n}" => var.stage }\n}\n',
        "main.tf": "".join(
            f'module "part{part}" {{\n  source = "./modules/part{part}"\n}}\n'
            for part in range(OTHER_MODULES)
        ),
    }
    for number in range(APP_COUNT):
        files[f"app{number}.tf"] = APP_CALL % {"number": number, "part": number % OTHER_MODULES}
    for part in range(OTHER_MODULES):
        for name, form in (("main", STORE), ("variables", VARIABLE), ("outputs", OUTPUT)):
            files[f"modules/part{part}/{name}.tf"] = many(form)
    for number in range(100 - len(files)):
        files[f"storage{number}.tf"] = many(STORE).replace('"store', f'"store{number}_')
    for stage in ("dev", "test", "prod"):
        files[f"env/{stage}.tfvars"] = f'stage = "{stage}"\nceiling = 30\n'
    return files
