"""Stands in for az, for try-on-azure.sh --roles. It refuses any command, and any query, that it does not know.

In HOME it appends each call to az.log, and keeps what exists in subscription.json. After each change it writes what
Azure would now answer to routes.json, and goes on once the test has given that to the simulator and removed the file.

  STAND_IN_TOKEN    The caller's token.
  STAND_IN_QUIRKS   How this Azure differs from the one we expect, separated by spaces. Search for `quirks` below.
  STAND_IN_REFUSES  A command that starts with this text fails.
  STAND_IN_SIGNAL   After a command that starts with this text, the script whose id is in script.pid gets SIGINT.
"""

from __future__ import annotations

import json
import os
import re
import signal
import sys
import time
from datetime import datetime, timedelta, timezone
from itertools import takewhile
from pathlib import Path
from typing import Any, Callable, NoReturn

SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"
CALLER, PRINCIPAL = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
ROOT = f"/subscriptions/{SUBSCRIPTION}"
GROUP = f"{ROOT}/resourceGroups/new"
VAULTS, ACCOUNTS = "Microsoft.KeyVault/vaults", "Microsoft.Storage/storageAccounts"
IDENTITIES, AUTHORIZATION = "Microsoft.ManagedIdentity/userAssignedIdentities", "providers/Microsoft.Authorization"
OPERATOR = {"actions": [f"{IDENTITIES}/*/read", f"{IDENTITIES}/*/assign/action"]}
GET_SECRET = f"{VAULTS}/secrets/getSecret/action"

# Maps each role's name to its id, the service that it gives access to, and its data action.
ROLES = {
    "Key Vault Secrets Officer": ("b86a8fe4-44ce-4948-aee5-eccb2c155cd7", "vault", GET_SECRET),
    "Key Vault Secrets User": ("4633458b-17de-408a-b874-0445c86b69e6", "vault", GET_SECRET),
    "Storage Blob Data Reader": (
        "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1", "blob", f"{ACCOUNTS}/blobServices/containers/blobs/read"
    ),
    "Storage Queue Data Reader": (
        "19e7f393-937e-4f77-808e-94535e297925", "queue", f"{ACCOUNTS}/queueServices/queues/messages/read"
    ),
    "Storage Table Data Reader": (
        "76199698-9eea-4c19-bc75-cec21354c6b6", "table", f"{ACCOUNTS}/tableServices/tables/entities/read"
    ),
    "Managed Identity Operator": ("f1a07417-d97a-45cb-824c-7a7467783830", "manager", ""),
}
# Maps each service to the path that is probed, and to the service's error code for a missing item.
PROBES = {
    "vault": ("/secrets/statecheck-probe", "SecretNotFound"),
    "blob": ("/blob/statecheck-probe", "ContainerNotFound"),
    "queue": ("/queue/statecheck-probe/messages", "QueueNotFound"),
    "table": ("/table/statecheckprobe()", "TableNotFound"),
}

home, arguments = Path(os.environ["HOME"]), sys.argv[1:]
line = " ".join(arguments)

# statecheck asks for tokens while the script runs other commands, so this must not touch their files.
if line.startswith("account get-access-token"):
    print(json.dumps({"accessToken": os.environ["STAND_IN_TOKEN"], "expires_on": 4_000_000_000, "tokenType": "Bearer"}))
    sys.exit()

simulator, quirks = os.environ["STATECHECK_ENDPOINT"], os.environ.get("STAND_IN_QUIRKS", "").split()
saved = home / "subscription.json"
state: dict[str, Any] = {"name": "", "secret": "none", "has_container": False, "refused": [], "service": "blob"}
state.update(json.loads(saved.read_text()))


def fail(reason: str) -> NoReturn:
    sys.exit(f"ERROR: {reason}")


def option(name: str) -> str:
    return arguments[arguments.index(name) + 1]


def answer(by_query: dict[str, object]) -> None:
    print(by_query[option("--query")])


def id_of(kind: str) -> str:
    return f"{GROUP}/providers/{kind}/{state['name']}"


def refuse_once(code: str) -> None:
    if code not in state["refused"]:
        state["refused"].append(code)
        fail(code)


def create(kind: str) -> None:
    state["name"] = option("--name")
    state["resources"][id_of(kind)] = option("--tags").removeprefix("statecheckTrial=")
    if kind == IDENTITIES:
        answer({"principalId": PRINCIPAL})
        if "busy-group" in quirks:
            state["resources"][f"{GROUP}/providers/{IDENTITIES}/made-meanwhile"] = ""


def delete(id: str) -> None:
    del state["resources"][id]
    if id == id_of(VAULTS):
        state["deletedVaults"].append(state["name"])


def delete_group() -> None:
    state["groups"].remove(option("--name"))
    for id in [id for id in state["resources"] if id.startswith(f"{GROUP}/")]:
        delete(id)


def list_resources(kind: str) -> None:
    query = re.fullmatch(r"\[\?tags\.statecheckTrial(==|!=)'(\w+)'\]\.id", option("--query"))
    assert query and option("--resource-group") in state["groups"]
    for id, trial in state["resources"].items():
        if id.startswith(f"{GROUP}/providers/{kind}") and (trial == query[2]) == (query[1] == "=="):
            print(id)


def list_deleted_vaults() -> None:
    print("\n".join(name for name in state["deletedVaults"] if option("--query") == f"[?name=='{name}'].name"))


def rest() -> None:
    path = option("--url").partition("?")[0]
    if option("--method") == "delete":
        assert path == f"{simulator}/secrets/trial" and state["secret"] == "live"
        state["secret"] = "deleted"
        return
    role = json.loads(option("--body"))["properties"]
    if role["principalId"] == PRINCIPAL:
        refuse_once("PrincipalNotFound")
    scope, _, name = path.partition(f"/{AUTHORIZATION}/roleAssignments/")
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name)
    # The role is already past its usual delay, so that no test waits for minutes.
    created = datetime.now(timezone.utc) - timedelta(minutes=3)
    state["roles"][path] = {**role, "scope": scope, "createdOn": created.isoformat()}


def show_endpoint() -> None:
    answer({f"primaryEndpoints.{service}": f"{simulator}/{service}/" for service in PROBES})
    state["service"] = option("--query").partition(".")[2]


def purge_secret() -> None:
    assert state["secret"] == "deleted"
    state["secret"] = "none"


def create_container() -> None:
    if state["has_container"] is None:
        refuse_once("ContainerBeingDeleted")
    state["has_container"] = True


def definition_of(role_id: str) -> str:
    return f"{ROOT}/{AUTHORIZATION}/roleDefinitions/{role_id}"


def has_role(service: str) -> bool:
    held = [role["roleDefinitionId"] for role in state["roles"].values() if role["principalId"] == CALLER]
    is_assigned = any(definition_of(id) in held for id, opens, _ in ROLES.values() if opens == service)
    return is_assigned or f"older-{service}-role" in quirks


def ok(body: object) -> dict[str, Any]:
    return {"body": body}


def error(status: int, code: str, inner: str = "") -> dict[str, Any]:
    body = {"error": {"code": code, "innererror": {"code": inner}} if inner else {"code": code}}
    return {"status": status, "body": body}


def routes_of_roles() -> dict[str, Any]:
    routes = {path: ok({"properties": role}) for path, role in state["roles"].items()}
    decisions = {}
    for name, (id, service, action) in ROLES.items():
        permissions = {"dataActions": [action]} if action else OPERATOR
        routes[definition_of(id)] = ok({"properties": {"roleName": name, "permissions": [permissions]}})
        decisions[service] = {"actionId": action, "accessDecision": "Allowed" if has_role(service) else "NotAllowed"}
    routes[f"{GROUP}/{AUTHORIZATION}/permissions"] = ok({"value": [OPERATOR] if has_role("manager") else []})
    for service, (path, missing) in PROBES.items():
        refusal = error(403, "AuthorizationPermissionMismatch")
        if service == "vault":
            refusal = error(403, "Forbidden", "ForbiddenByRbac")
        routes[path] = error(404, missing) if has_role(service) or f"careless-{service}" in quirks else refusal
    # The simulator does not read a request's body, so the account answers for the service that was last looked up.
    for kind, service in [(VAULTS, "vault"), (ACCOUNTS, state["service"])]:
        routes[f"{id_of(kind)}/{AUTHORIZATION}/checkAccess"] = ok([decisions[service]])
    return routes


def routes_of_resources() -> dict[str, Any]:
    vault, account = id_of(VAULTS), id_of(ACCOUNTS)
    endpoints = {service: f"{simulator}/{service}/" for service in PROBES}
    described: dict[str, dict[str, object]] = {
        vault: {"vaultUri": f"{simulator}/", "enableRbacAuthorization": True},
        account: {"primaryEndpoints": endpoints},
    }
    routes = {
        id: ok({"id": id, "properties": {"provisioningState": "Succeeded", **properties}})
        for id, properties in described.items()
        if id in state["resources"]
    }
    is_there = "new" in state["groups"]
    group = ok({"id": GROUP, "properties": {"provisioningState": "Succeeded"}})
    routes[GROUP] = group if is_there else error(404, "ResourceGroupNotFound")
    routes[ROOT] = ok({"id": ROOT, "state": "Enabled"})
    guards = ("locks", "denyAssignments")
    lists = [f"{scope}/{AUTHORIZATION}/{guard}" for scope in (ROOT, GROUP, account) for guard in guards]
    for path in [*lists, f"{account}/blobServices/default/containers", f"{ROOT}/providers/*"]:
        routes[path] = ok({"value": []})
    if state["secret"] == "live":
        routes[f"{vault}/secrets/trial"] = ok({"properties": {}})
    routes["/deletedsecrets/trial"] = ok({}) if state["secret"] == "deleted" else error(404, "SecretNotFound")
    deleted = [{"name": name, "properties": {"vaultId": vault}} for name in state["deletedVaults"] if name in vault]
    listed = [] if "late-list" in quirks else deleted
    routes[f"{ROOT}/providers/Microsoft.KeyVault/deletedVaults"] = ok({"value": listed})
    for id, provider in [(vault, "KeyVault"), (account, "Storage")]:
        is_taken = id in state["resources"] or (id == vault and deleted)
        routes[f"{ROOT}/providers/Microsoft.{provider}/checkNameAvailability"] = ok({"nameAvailable": not is_taken})
    return routes


def publish_routes() -> None:
    routes = {path: [reply] for path, reply in {**routes_of_roles(), **routes_of_resources()}.items()}
    (home / "routes.new").write_text(json.dumps({"routes": routes}))
    (home / "routes.new").rename(home / "routes.json")
    while (home / "routes.json").exists():
        time.sleep(0.005)


def registration_of(provider: str) -> str:
    return "NotRegistered" if f"no-{provider}" in quirks else "Registered"


ACCOUNT = {
    "id": SUBSCRIPTION,
    "name": "Sandbox",
    "environmentName": "AzureChinaCloud" if "other-cloud" in quirks else "AzureCloud",
    "user.type": "servicePrincipal" if "application" in quirks else "user",
    "user.name": "client",
}
COMMANDS: dict[str, Callable[[], object]] = {
    "account show": lambda: print(ACCOUNT[option("--query")]),
    "ad signed-in-user show": lambda: fail("not a user") if "application" in quirks else answer({"id": CALLER}),
    "ad sp show": lambda: answer({"id": {"client": CALLER}[option("--id")]}),
    "group create": lambda: state["groups"].append(option("--name")),
    "group delete": delete_group,
    "group exists": lambda: print(json.dumps(option("--name") in state["groups"])),
    "identity create": lambda: create(IDENTITIES),
    "identity list": lambda: list_resources(IDENTITIES),
    "keyvault create": lambda: create(VAULTS),
    "keyvault list": lambda: list_resources(VAULTS),
    "keyvault list-deleted": list_deleted_vaults,
    "keyvault purge": lambda: state["deletedVaults"].remove(option("--name")),
    "keyvault secret purge": purge_secret,
    "keyvault secret set": lambda: state.update(secret="live") if has_role("vault") else fail("no role"),
    "keyvault show": lambda: answer({"properties.vaultUri": f"{simulator}/"}),
    "monitor activity-log list": lambda: print(7),
    "provider show": lambda: answer({"registrationState": registration_of(option("--namespace"))}),
    "resource delete": lambda: delete(option("--ids")),
    "resource list": lambda: list_resources(""),
    "rest": rest,
    "role assignment delete": lambda: state["roles"].pop(option("--ids"), None),
    "role definition list": lambda: answer({"[0].id": definition_of(ROLES[option("--name")][0])}),
    "storage account create": lambda: create(ACCOUNTS),
    "storage account delete": lambda: delete(id_of(ACCOUNTS)),
    "storage account list": lambda: list_resources(ACCOUNTS),
    "storage account show": show_endpoint,
    "storage container-rm create": create_container,
    "storage container-rm delete": lambda: state.update(has_container=None),
}


def matches_setting(setting: str) -> bool:
    return setting in os.environ and line.startswith(os.environ[setting])


with (home / "az.log").open("a") as log:
    print(line, file=log)
if matches_setting("STAND_IN_REFUSES"):
    fail("refused by the stand-in")
before = json.dumps(state)
try:
    COMMANDS[" ".join(takewhile(lambda word: not word.startswith("-"), arguments))]()
finally:
    saved.write_text(json.dumps(state))
if json.dumps(state) != before:
    publish_routes()
if matches_setting("STAND_IN_SIGNAL"):
    os.kill(int((home / "script.pid").read_text()), signal.SIGINT)
