"""Stands in for az, for publish.sh and try-on-azure.sh. It refuses any command, and any query, that it does not know.

In HOME it appends each call to az.log, and keeps what exists in subscription.json. Its settings:

  STAND_IN_REGISTRY  A real registry's address. With it, images and modules are really built and pushed there.
  STAND_IN_TOOLS     A PATH with buildah and Bicep, for those builds.
  STAND_IN_LIST_LAG  How many searches of the subscription's list miss the registry `simulated`.
  STAND_IN_BINARY    What the Dockerfile's first stage would compile.
  STAND_IN_QUIRKS    How this Azure differs from the one we expect, separated by spaces. Search for `quirks` below.
  STAND_IN_REFUSES   A command that starts with this text fails.

How a registry is found follows az 2.91's acr/_utils.py and acr/_docker_utils.py. The user is an Owner. The registry
`simulated` is in the group `tools` from the start. A new registry never appears in the subscription's list.

What statecheck prints comes from the files ready.txt and gave-up.txt in HOME.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any, Callable, NoReturn

SUBSCRIPTION = "00000000-0000-0000-0000-000000000000"
HOST_SUFFIX = "e7g4abcd"
STORAGE_KEY = "s3cret-storage-key"
SCRIPT_PROVIDERS = ("Microsoft.ContainerInstance", "Microsoft.Storage")
MADE_UP_DIGEST = "sha256:" + "d" * 64
IDENTITIES, REGISTRIES = "Microsoft.ManagedIdentity/userAssignedIdentities", "Microsoft.ContainerRegistry/registries"

home, arguments = Path(os.environ["HOME"]), sys.argv[1:]
registry = os.environ.get("STAND_IN_REGISTRY")
quirks = os.environ.get("STAND_IN_QUIRKS", "").split()
saved = home / "subscription.json"
state: dict[str, Any] = {"groups": [], "resources": {}, "roles": {}, "deployments": {}, "images": {}, "runs": []}
state["registries"] = {"simulated": {"group": "tools", "is_abac": "abac" in quirks}}
state.update(searches=0, accounts={}, containers={})
state.update(json.loads(saved.read_text()) if saved.exists() else {})


def fail(reason: str) -> NoReturn:
    sys.exit(f"ERROR: {reason}")


def option(name: str) -> str:
    return arguments[arguments.index(name) + 1]


def optional(name: str, default: str = "") -> str:
    return option(name) if name in arguments else default


def answer(by_query: dict[str, object]) -> None:
    print(by_query[option("--query")])


def run_tool(*command: str) -> None:
    environment = {**os.environ, "PATH": os.environ["STAND_IN_TOOLS"]}
    if subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode != 0:
        fail(f"{command[0]} failed")


def id_of(kind: str, name: str) -> str:
    group = optional("--resource-group", "tools")
    return f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/{kind}/{name}"


def create(kind: str, name: str, trial: str) -> None:
    state["resources"][id_of(kind, name)] = trial


def push(image: str) -> None:
    digest = home / "digest"
    target = f"docker://{registry}/{option('--image')}"
    run_tool("buildah", "push", "--tls-verify=false", f"--digestfile={digest}", image, target)
    state["images"][option("--image")] = digest.read_text()


def is_listed(name: str) -> bool:
    state["searches"] += 1
    return name == "simulated" and bool(state["searches"] > int(os.environ.get("STAND_IN_LIST_LAG", "0")))


def find_registry() -> Any:
    name = optional("--registry") or option("--name")
    group = optional("--resource-group", os.environ.get("AZURE_DEFAULTS_GROUP", ""))
    if not group and not is_listed(name):
        fail(f"The resource with name '{name}' and type '{REGISTRIES}' could not be found in subscription 'Sandbox'.")
    if name not in state["registries"] or group not in ("", state["registries"][name]["group"]):
        fail(f"(ResourceNotFound) The Resource '{REGISTRIES}/{name}' under resource group '{group}' was not found.")
    return state["registries"][name]


def require_data_access(found: Any) -> None:
    if found["is_abac"] and "repository-writer" not in quirks:
        fail("unauthorized: authentication required")


def login_server(name: str) -> str:
    return f"{name}.azurecr.io" if "plain-host" in quirks else f"{name}-{HOST_SUFFIX}.azurecr.io"


def need_host(host: str) -> Any:
    name = re.split(r"[.-]", host)[0]
    if name not in state["registries"] or host != login_server(name):
        fail(f"Could not connect to the registry login server '{host}'.")
    return state["registries"][name]


def acr_create() -> None:
    # Attribute-based access is announced as the coming default.
    is_abac = optional("--role-assignment-mode", "rbac-abac") == "rbac-abac"
    state["registries"][option("--name")] = {"group": option("--resource-group"), "is_abac": is_abac}
    create(REGISTRIES, option("--name"), optional("--tags").removeprefix("statecheckTrial="))


def acr_show() -> None:
    name, found = option("--name"), find_registry()
    mode = "AbacRepositoryPermissions" if found["is_abac"] else "LegacyRegistryPermissions"
    fields = {"id": id_of(REGISTRIES, name), "loginServer": login_server(name), "roleAssignmentMode": mode}
    # A list of values is printed one to a line.
    for key in option("--query").strip("[]").split(","):
        print(fields[key])


def acr_repository_show() -> None:
    """As in az, the group is ignored, and the host of an unlisted registry is built from its name and suffix."""
    name, suffix = option("--name"), optional("--suffix")
    made_up = f"{name}-{suffix}.azurecr.io" if suffix else f"{name}.azurecr.io"
    require_data_access(need_host(login_server(name) if is_listed(name) else made_up))
    answer({"digest": state["images"][option("--image")]})


def acr_task_list_runs() -> None:
    find_registry()
    answer({"[0].runId": f"ca{len(state['runs'])}"})


def acr_task_logs() -> None:
    find_registry()
    print((home / state["runs"][int(option("--run-id")[2:]) - 1]).read_text())


def acr_build() -> None:
    found = find_registry()
    if found["is_abac"] and "[caller]" not in arguments:
        fail("when specifying push, at least one credential is required")
    require_data_access(found)
    if "docker-hub-limit" in quirks and not any(word.startswith("BUILDER=") for word in arguments):
        fail("toomanyrequests: You have reached your unauthenticated pull rate limit")
    state["images"][option("--image")] = MADE_UP_DIGEST
    if registry:
        context = next(word for word in arguments if Path(word, "Dockerfile").is_file())
        values = [f"--build-arg={arguments[at + 1]}" for at, word in enumerate(arguments) if word == "--build-arg"]
        # The first stage needs a base image, which cannot be pulled here.
        stage = home / "first-stage"
        stage.mkdir(exist_ok=True)
        shutil.copy(os.environ["STAND_IN_BINARY"], stage / "statecheck")
        if " AS build" in Path(context, "Dockerfile").read_text():
            values.append(f"--build-context=build={stage}")
        run_tool("buildah", "build", "--network=none", "--platform", option("--platform"), *values, "-t=built", context)
        push("built")


def acr_import() -> None:
    find_registry()
    state["images"][option("--image")] = MADE_UP_DIGEST
    if registry:
        run_tool("buildah", "pull", "--tls-verify=false", option("--source"))
        push(option("--source"))


def real_bicep() -> None:
    run_tool("bicep", *(word for word in arguments[1:] if word != "--file"))


def bicep_build() -> None:
    if registry or "real-bicep" in quirks:
        real_bicep()
    elif "--outfile" in arguments:
        # The real Bicep takes seconds, so the tests that deploy nothing skip it.
        Path(option("--outfile")).write_text(json.dumps({"uncompiled": Path(option("--file")).read_text()}))


def bicep_publish() -> None:
    require_data_access(need_host(option("--target").removeprefix("br:").split("/")[0]))
    if registry:
        real_bicep()


def registration_of(provider: str) -> str:
    return "NotRegistered" if f"no-{provider}" in quirks else "Registered"


def create_account() -> None:
    is_open = optional("--allow-blob-public-access") == "true"
    state["accounts"][option("--name")] = {"group": option("--resource-group"), "is_open": is_open}


def find_account(name: str) -> Any:
    if state["accounts"].get(name, {}).get("group") != option("--resource-group"):
        fail("ResourceNotFound")
    return state["accounts"][name]


def list_keys() -> None:
    find_account(option("--account-name"))
    answer({"[0].value": STORAGE_KEY})


def create_container() -> None:
    account, access = option("--storage-account"), optional("--public-access", "off")
    if not find_account(account)["is_open"] and access != "off":
        fail("PublicAccessNotPermitted")
    state["containers"][f"{account}/{option('--name')}"] = access


def upload_blob() -> None:
    """A blob that anyone can read lands in HOME/public."""
    container = f"{option('--account-name')}/{option('--container-name')}"
    if os.environ.get("AZURE_STORAGE_KEY") != STORAGE_KEY:
        fail("AuthorizationPermissionMismatch: an Owner has no role on the data")
    if container not in state["containers"]:
        fail("ContainerNotFound")
    blob = home / ("private" if state["containers"][container] == "off" else "public") / container / option("--name")
    blob.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(option("--file"), blob)


def deploy() -> None:
    given = dict(word.split("=", 1) for word in arguments if "=" in word)
    trial, name, runner, times_out = given["trial"], option("--name"), given["runner"], "timesOut" in given
    wait = "statecheck-" + given.get("waitName", trial)
    if not Path(option("--template-file")).is_file():
        fail("there is no such template")
    create(IDENTITIES, f"{trial}-target", trial)
    create(IDENTITIES, wait, trial)
    state["roles"][f"/subscriptions/{SUBSCRIPTION}/roles/{wait}"] = f"principal-of-{wait}"
    state["deployments"][name] = {"state": "Failed", "nested": [f"{name}-{runner}"]}
    state["deployments"][f"{name}-{runner}"] = {"state": "Failed", "nested": [wait, wait]}
    state["deployments"][wait] = {"state": "Succeeded", "nested": []}
    if "interrupted" in quirks:
        state["deployments"][name]["state"] = "Running"
        os.kill(os.getppid(), signal.SIGTERM)
        fail("interrupted")
    if "busy-group" in quirks:
        create(IDENTITIES, "made-meanwhile", "")
    if runner == "script":
        if any(registration_of(provider) != "Registered" for provider in SCRIPT_PROVIDERS):
            fail("the real one would hang here, with no error")
        create("Microsoft.Resources/deploymentScripts", wait, trial)
        if "no-shared-keys" in quirks:
            fail("KeyBasedAuthenticationNotPermitted ##vso[task.complete]")
    else:
        state["runs"].append("gave-up.txt" if times_out else "ready.txt")
    if times_out and not (runner == "task" and "open-gate" in quirks):
        fail((home / "gave-up.txt").read_text() if runner == "script" else "InvalidTemplate")
    create(IDENTITIES, given["dependentName"], trial)
    state["deployments"][name].update(state="Succeeded", run=len(state["runs"]))


def deployment() -> Any:
    return state["deployments"].get(option("--name")) or fail("DeploymentNotFound")


def show_deployment() -> None:
    shown = deployment()
    if "--query" in arguments:
        answer(
            {
                "properties.provisioningState": shown["state"],
                "properties.outputs.isTextIntact.value": "true",
                "properties.outputs.runId.value": f"ca{shown.get('run')}",
            }
        )


def delete_deployment() -> None:
    if deployment()["state"] in ("Running", "Canceling"):
        fail("DeploymentActiveAndUneditable")
    del state["deployments"][option("--name")]


def list_resources(kind: str) -> None:
    resources = {id: trial for id, trial in state["resources"].items() if f"/providers/{kind}" in id}
    if named := re.fullmatch(r"length\(\[\?name=='(.*)'\]\)", option("--query")):
        print(int(id_of(kind, named[1]) in resources))
        return
    query = re.fullmatch(r"\[\?tags\.statecheckTrial(==|!=)'(\w+)'\]\.(id|principalId)", option("--query"))
    assert query
    for id, trial in resources.items():
        if (trial == query[2]) == (query[1] == "=="):
            print(id if query[3] == "id" else "principal-of-" + id.split("/")[-1])


def list_roles() -> None:
    query = re.fullmatch(r"\[\?principalId=='(.*)'\]\.id", option("--query"))
    assert query
    print("\n".join(id for id, principal in state["roles"].items() if principal == query[1]))


def delete_group() -> None:
    state["groups"].remove(option("--name"))
    state["resources"].clear()


WHAT_IF = {"changes": [{"resourceId": id_of("Microsoft.Resources/deploymentScripts", "wait")}]}
COMMANDS: dict[str, Callable[[], object]] = {
    "account show": lambda: answer({"id": SUBSCRIPTION, "name": "Sandbox"}),
    "acr build": acr_build,
    "acr create": acr_create,
    "acr import": acr_import,
    "acr list": lambda: list_resources(REGISTRIES),
    "acr login": lambda: (find_registry(), os.environ["DOCKER_COMMAND"]),
    "acr repository show": acr_repository_show,
    "acr show": acr_show,
    "acr task list-runs": acr_task_list_runs,
    "acr task logs": acr_task_logs,
    "acr update": lambda: find_registry().update(is_abac=option("--role-assignment-mode") == "rbac-abac"),
    "bicep build": bicep_build,
    "bicep publish": bicep_publish,
    "deployment group cancel": lambda: deployment().update(state="Canceling"),
    "deployment group create": deploy,
    "deployment group delete": delete_deployment,
    "deployment group show": show_deployment,
    "deployment group wait": lambda: deployment().update(state="Canceled"),
    "deployment group what-if": lambda: print(json.dumps(WHAT_IF, indent=2)),
    "deployment operation group list": lambda: print("\n".join(deployment()["nested"])),
    "group create": lambda: state["groups"].append(option("--name")),
    "group delete": delete_group,
    "group exists": lambda: print(json.dumps(option("--name") in state["groups"])),
    "identity list": lambda: list_resources(IDENTITIES),
    "provider show": lambda: answer({"registrationState": registration_of(option("--namespace"))}),
    "resource delete": lambda: state["resources"].pop(option("--ids")),
    "resource list": lambda: list_resources(""),
    "role assignment delete": lambda: state["roles"].pop(option("--ids")),
    "role assignment list": list_roles,
    "storage account create": create_account,
    "storage account keys list": list_keys,
    "storage blob upload": upload_blob,
    "storage container-rm create": create_container,
}

with (home / "az.log").open("a") as log:
    print(*arguments, file=log)
if "STAND_IN_REFUSES" in os.environ and " ".join(arguments).startswith(os.environ["STAND_IN_REFUSES"]):
    fail("refused by the stand-in")
try:
    COMMANDS[" ".join(takewhile(lambda word: not word.startswith("-"), arguments))]()
finally:
    saved.write_text(json.dumps(state))
